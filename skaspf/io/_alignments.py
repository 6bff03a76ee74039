"""Multiple alignments: A3M, aligned FASTA, Stockholm, Clustal, and PSICOV's bare rows."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from skaspf.core.alphabet import AMINO_ACIDS, clean_sequence, refuse_lookalikes
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.io._errors import ReadError, StrPath
from skaspf.io._fasta import Record, records
from skaspf.io._files import ALIGNMENT_TITLE, numbered_lines, split_name
from skaspf.io._profiles import alignment_to_profile

_STRAY = re.compile(r"[^A-Za-z.~*?-]")
_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)|Consensus$|.*_consensus$")  # rows that HH-suite adds
_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")
_GAPS = str.maketrans(".~*?", "---X")
_GAP = ord("-")
_MIN_IDENTITY = 0.25  # to the consensus, for a query that is no row of the alignment


@public("skaspf.io")
@dataclass(frozen=True, repr=False)
class MultipleAlignment(Sequence[str]):
    """Aligned sequences, with one column for each residue of the query. It is a sequence of its rows.

    Attributes
    ----------
    names : tuple of str
    rows : tuple of str
        In upper case, with ``-`` for gaps. The query, where it is known, comes first.

    Examples
    --------
    >>> alignment = MultipleAlignment(("query", "hit"), ("MKTA", "MR-A"))
    >>> alignment.sequence, alignment.profile().shape
    ('MKTA', (4, 20))
    """

    names: tuple[str, ...]
    rows: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]

    def __repr__(self) -> str:
        return f"MultipleAlignment({len(self)} rows, {len(self.rows[0])} columns)"

    @property
    def sequence(self) -> str:
        """The query's sequence."""
        if "-" in self.rows[0]:
            raise ValueError("the first row has gaps, so it is not the query; name that with query= (or --query)")
        return self.rows[0]

    def profile(self, *, weighted: bool = False, pseudocount: float = 0.0) -> np.ndarray:
        """Return the L × 20 frequencies, as `alignment_to_profile` counts them."""
        return alignment_to_profile(self.rows, weighted=weighted, pseudocount=pseudocount)


def _blocks(lines: Iterator[tuple[int, str]], path: StrPath) -> list[Record]:
    """Read the ``name residues`` lines of Stockholm and Clustal. A name may recur within a block."""
    found: dict[tuple[str, int], Record] = {}
    in_block: Counter[str] = Counter()
    previous = 0
    for number, line in lines:
        if line == "//":
            if following := next(lines, None):
                raise ReadError(path, "a second alignment starts here; give one alignment to a file", following[0])
            break
        if number > previous + 1:
            in_block.clear()
        previous = number
        if line[0] == "#" or not line.strip("*:.+ \t"):
            continue
        name, *pieces = line.split()
        in_block[name] += 1
        text = "".join(piece for piece in pieces if not piece.isdigit())
        found.setdefault((name, in_block[name]), Record(name, number)).lines.append((number, text))
    # A repeated name may instead continue its row, in a file with no blank lines between blocks, or too many.
    is_ragged = len({len(record.text) for record in found.values()}) > 1
    if is_ragged or all((name, 2) in found for name, _ in found):
        for name, repeat in [key for key in found if key[1] > 1]:
            found[name, 1].lines = sorted(found[name, 1].lines + found.pop((name, repeat)).lines)
    return list(found.values())


def _read_records(path: StrPath) -> tuple[list[Record], bool]:
    """Return the rows of a file, and whether its format has one column for each residue of the query."""
    lines = numbered_lines(path)
    first = next((line for line in lines if line[1][0] not in ";#" or ALIGNMENT_TITLE.match(line[1])), None)
    if first is None:
        return [], False
    if ALIGNMENT_TITLE.match(first[1]):
        return _blocks(lines, path), False
    found = list(records(chain([first], lines)))
    if len(found) == 1 and found[0].name is None:
        return [Record(f"row_{k}", line[0], [line]) for k, line in enumerate(found[0].lines, 1)], True
    if found[0].name is None:
        raise ReadError(path, "there is text above the first header; remove it, or give it a '>name'", first[0])
    return [record for record in found if not _ANNOTATION.match(record.name or "")], False


def _read_rows(path: StrPath) -> tuple[list[Record], np.ndarray, bool]:
    """Return the records, their letters without insertions, and whether the columns are the query's."""
    found, anchored = _read_records(path)
    if not any(record.lines for record in found):
        raise ReadError(path, "it holds no sequences; give an A3M, aligned FASTA, Stockholm, Clustal or .aln file")
    rows = [record.text for record in found]
    if _STRAY.search("".join(rows)):
        for record in found:
            record.refuse_strays(path, _STRAY, "give an A3M, aligned FASTA, Stockholm, Clustal or .aln file")
    if all(row.endswith("*") for row in rows) or len(set(map(len, rows))) > 1:
        rows = [row.rstrip("*") for row in rows]
    is_ragged, named_a3m = len(set(map(len, rows))) > 1, split_name(path)[1] == ".a3m"
    if (is_ragged or named_a3m) and not rows[0].islower():
        rows, anchored = [row.translate(_INSERTIONS) for row in rows], True
    for record, row in zip(found, rows, strict=True):
        if len(row) != len(rows[0]) or not row:
            problem = f"{record.name} has {len(row)} columns and {found[0].name} has {len(rows[0])}"
            raise ReadError(path, f"{problem}; align the sequences, or check that the file is whole", record.line)
    letters = np.frombuffer("".join(rows).upper().translate(_GAPS).encode(), np.uint8).reshape(len(rows), -1)
    return found, letters, anchored


def _strings(letters: np.ndarray) -> tuple[str, ...]:
    text, width = letters.tobytes().decode(), letters.shape[1]
    return tuple(text[start : start + width] for start in range(0, len(text), width))


def _add_query(letters: np.ndarray, sequence: str, path: StrPath) -> np.ndarray:
    """Put a sequence that is no row on top, and bring the columns to its residues by way of the consensus."""
    from skaspf.alignment import align_sequences

    letters = letters[:, (letters != _GAP).any(axis=0)] if letters.shape[1] != len(sequence) else letters
    consensus = "".join(AMINO_ACIDS[k] for k in alignment_to_profile(_strings(letters)).argmax(axis=1))
    matched = align_sequences(sequence, consensus, mode="semiglobal")
    if matched.identities(sequence, consensus) < _MIN_IDENTITY * min(len(sequence), len(consensus)):
        raise ReadError(path, "the query is no row's name or sequence, and does not resemble the rows; check query=")
    pairs = matched.pairs
    if len(sequence) == len(consensus) and np.mean(pairs[:, 0] == pairs[:, 1]) > 0.5:
        pairs = np.indices((len(sequence), 2))[0]
    rows = np.full((len(letters) + 1, len(sequence)), _GAP, np.uint8)
    rows[0] = np.frombuffer(sequence.encode(), np.uint8)
    rows[1:, pairs[:, 0]] = letters[:, pairs[:, 1]]
    return rows


def read_alignment(path: StrPath, query: str | Protein | None = None) -> MultipleAlignment:
    """Read an A3M, aligned FASTA, Stockholm, Clustal or PSICOV ``.aln`` file, whatever its name.

    Columns in which the query has a gap, and A3M's insertions, are left out.

    Parameters
    ----------
    path : path
    query : str or Protein, optional
        A row's name, or a sequence, which need not be among the rows. By default it is the row called ``query``,
        or else the first. The columns of A3M and ``.aln`` files are the query's already, so a first row with gaps
        is not taken for it: the profile is then right, but the alignment has no `sequence`.

    Returns
    -------
    MultipleAlignment
    """
    found, letters, anchored = _read_rows(path)
    names = [record.name or f"row_{k}" for k, record in enumerate(found, 1)]
    if query is None or (isinstance(query, str) and query in names):
        default = next((k for k, name in enumerate(names) if name.lower() == "query"), 0)
        index = default if query is None else names.index(query)
        sequence = re.sub("[^A-Z?]", "", found[index].text.upper()).translate(_GAPS)
        has_insertions = len(sequence) > np.count_nonzero(letters[index] != _GAP)
        is_row = not has_insertions or (query is None and _GAP in letters[index])
    else:
        try:
            sequence = query.sequence if isinstance(query, Protein) else clean_sequence(query)
        except ValueError:
            raise ReadError(path, f"no row is called {query!r}; give query= a name or a sequence") from None
        index = next((k for k, row in enumerate(_strings(letters)) if row.replace("-", "") == sequence), -1)
        is_row = index >= 0
    if not is_row:
        names, letters, index = [getattr(query, "id", "query"), *names], _add_query(letters, sequence, path), 0

    residues = letters[index] != _GAP
    if not residues.any():
        raise ReadError(path, f"{names[index]} has nothing but gaps; name another row with query=")
    try:
        refuse_lookalikes(letters[index, residues].tobytes().decode())
    except ValueError as error:
        raise ReadError(path, f"{names[index]}: {error}") from None
    order = [index, *range(index), *range(index + 1, len(names))]
    letters = letters[order] if anchored and query is None else letters[order][:, residues]
    return MultipleAlignment(tuple(names[k] for k in order), _strings(letters))
