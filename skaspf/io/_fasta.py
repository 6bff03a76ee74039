"""FASTA files as people save them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from skaspf.core.alphabet import refuse_lookalikes
from skaspf.core.protein import Protein
from skaspf.io._errors import OnError, ReadError, StrPath, each_outcome, survivors
from skaspf.io._files import SEQUENCE_SUFFIX, STATES_SUFFIX, file_kind, find_files, numbered_lines, split_name
from skaspf.io._output import UniqueNames, atomic_write, one_line

_POSITIONS = re.compile(r"^\d+\s|\s\d+$|^[\d\s]+$|^//$")  # as GenBank and UniProt pages number their lines
_PIR_HEADER = re.compile("[PF]1;[^=]*$")


@dataclass
class Record:
    """A header and the numbered lines below it. Lines above the first header make a record of no name."""

    name: str | None
    line: int
    lines: list[tuple[int, str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(line for _, line in self.lines)

    def refuse_strays(self, path: StrPath, stray: re.Pattern[str], remedy: str) -> None:
        """Raise at the first character that `stray` matches."""
        for number, line in self.lines:
            if found := stray.search(line):
                where = f" in {self.name}" if self.name else ""
                raise ReadError(path, f"{found[0][0]!r}{where} is not an amino acid; {remedy}", number)


def records(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    """Group lines into records, without comments, position numbers and white space."""
    record = None
    for number, line in lines:
        if line[0] == ">":
            if record:
                yield record
            record = Record("".join(line[1:].split(maxsplit=1)[:1]), number)
        elif line[0] not in ";#":
            record = record or Record(None, number)
            if text := line if line.isalpha() else "".join(_POSITIONS.sub("", line).split()):
                record.lines.append((number, text))
    if record:
        yield record


def _drop_pir_title(record: Record) -> None:
    """In PIR format a title follows the header. A whole line of upper-case letters is no title, but residues."""
    if _PIR_HEADER.match(record.name or "") and len(record.lines) > 1 and record.text.endswith("*"):
        number, line = record.lines[0]
        if number == record.line + 1 and not re.fullmatch("[A-Z]{50,}", line):
            del record.lines[0]


def _as_protein(record: Record, name: str, path: StrPath) -> Protein:
    _drop_pir_title(record)
    if not record.lines:
        raise ReadError(path, f"{name} has no residues; add its sequence or remove its header", record.line)
    sequence = record.text.rstrip("*")
    if not (sequence.isascii() and sequence.isalpha()):
        if record.name is None and (kind := file_kind(path)) != "sequences":
            reader = {"structure": "read_protein", "alignment": "read_alignment", "profile": "read_profile"}[kind]
            raise ReadError(path, f"this is no FASTA file but a file of another kind ({kind}); use {reader}")
        remedy = "use one-letter codes, X for an unknown residue, and no gaps (read_alignment reads alignments)"
        record.lines[-1] = (record.lines[-1][0], record.lines[-1][1].rstrip("*") or "*" * (not sequence))
        record.refuse_strays(path, re.compile("[^A-Za-z]"), remedy)
    if record.name is None:
        *wrapped, last = (len(line) for _, line in record.lines)
        if wrapped and (len(set(wrapped)) > 1 or last > wrapped[0] + 1 or (last == wrapped[0] > 25 and last % 10)):
            problem = "with no header, lines of these lengths could be one sequence or several; put '>name' above each"
            raise ReadError(path, problem, record.line)
    try:
        refuse_lookalikes(sequence.upper())
    except ValueError as error:
        raise ReadError(path, f"{name}: {error}", record.line) from None
    return Protein(name, sequence)


def _read_file(path: StrPath, unique: UniqueNames) -> Iterator[Protein | ReadError]:
    stem = split_name(path)[0]
    if str(path).endswith(STATES_SUFFIX):
        raise ReadError(path, "it holds secondary structure, not sequences; give the sequences, or use read_fasta")
    found = records(numbered_lines(path))
    first = next(found, None)
    if first is None:
        raise ReadError(path, "the file is empty; give a FASTA file with at least one sequence")
    if first.name is None and (second := next(found, None)):  # a title can read as a peptide, so do not guess
        yield ReadError(path, "there is text above the first header; remove it, or give it a '>name'", first.line)
        first = second
    for record in chain([first], found):
        try:
            yield _as_protein(record, unique(record.name or stem), path)
        except ReadError as error:
            yield error


def iter_sequences(paths: StrPath | Iterable[StrPath], *, on_error: OnError = "warn") -> Iterator[Protein]:
    """Yield what `read_sequences` returns, holding one sequence in memory at a time."""
    unique = UniqueNames()
    return survivors(each_outcome(lambda path: _read_file(path, unique), find_files(paths, SEQUENCE_SUFFIX)), on_error)


def read_sequences(paths: StrPath | Iterable[StrPath], *, on_error: OnError = "warn") -> list[Protein]:
    """Read protein sequences from FASTA files.

    Case, white space, position numbers and a final ``*`` are ignored. An id is the first word of the header, or the
    file's name where there is none. A repeated name gets ``_2``, ``_3`` and so on.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, compressed or not, and folders of ``.fasta``, ``.fa`` or ``.faa`` files.
    on_error : {"warn", "raise"} or callable, default="warn"
        What to do with a bad record or file: skip it with a `SkippedInputWarning`, stop, or skip it and pass the
        error to a function. If nothing at all can be read, the last error is always raised.

    Returns
    -------
    list of Protein
        Without coordinates, in the order of the files.
    """
    return list(iter_sequences(paths, on_error=on_error))


def read_fasta(path: StrPath) -> list[tuple[str, str]]:
    """Return the names and texts of a FASTA file without checking their letters, as for strings of states."""
    return [(record.name or split_name(path)[0], record.text) for record in records(numbered_lines(path))]


def write_fasta(entries: Iterable[Protein | str | tuple[str, str]] | Mapping[str, str], path: StrPath) -> None:
    """Write proteins, sequences, or names with any strings such as states, as FASTA with one line to an entry."""
    listed: Iterable[Any] = [entries] if isinstance(entries, Protein | str) else entries
    with atomic_write(path) as file:
        for k, entry in enumerate(listed.items() if isinstance(listed, Mapping) else listed, 1):
            if isinstance(entry, str):
                entry = f"sequence_{k}", entry
            name, text = (entry.id, entry.sequence) if isinstance(entry, Protein) else entry
            file.write(f">{one_line(name)}\n{text}\n")
