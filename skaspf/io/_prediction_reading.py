"""Reading predictions: lists of pairs, matrices, NumPy files and 3D models."""

import re
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from typing import IO, Any

import numpy as np

from skaspf.core.alphabet import clean_sequence
from skaspf.core.distogram import Distogram
from skaspf.core.limits import MAX_RESIDUES, check_length
from skaspf.core.protein import Protein
from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import STRUCTURE_SUFFIX, numbered_lines, open_binary, split_name
from skaspf.io._prediction import CASP_EDGES, TRROSETTA_EDGES, Prediction
from skaspf.io._structures import read_protein

_KEYWORD = re.compile(r"(PFRMAT|TARGET|AUTHOR|REMARK|METHOD|MODEL|RMODE|END)\b|I[\s,;]+J\b", re.IGNORECASE)
_SEPARATORS = str.maketrans(",;", "  ")
_LIST_WIDTHS = (3, 5, 13)  # i j p; i j lower upper p; i j p0 … p10
_NPZ_KEYS = ("dist", "distances", "contacts", "sequence")
_FORMATS = "give a CASP RR, PSICOV, CCMpred, npz or npy file"


def _from_matrix(values: np.ndarray) -> dict[str, Any]:
    """Make a square array symmetric, and tell distances from scores: most pairs are further apart than 3 Å."""
    if values.ndim != 2 or values.shape[0] != values.shape[1] or len(values) < 2:
        raise ValueError(f"its shape is {values.shape}, not L × L; check that the file is whole, or {_FORMATS}")
    values = values.astype(np.float32)
    if not np.array_equal(values, values.T, equal_nan=True):
        filled = np.nan_to_num(values)
        halves = [half for half in (np.triu(values, 1), np.tril(values, -1).T) if np.nan_to_num(half).any()]
        mean = np.mean(halves, axis=0) if halves else np.zeros_like(values)
        values = mean + mean.T + np.diag(filled.diagonal())
    are_distances = 2 * np.count_nonzero(values >= 3) > np.count_nonzero(values > 0) and not (values < 0).any()
    return {"distances" if are_distances else "contacts": values}


def _from_array(values: np.ndarray) -> dict[str, Any]:
    values = values.squeeze()
    if values.ndim != 3 or values.shape != (len(values), len(values), len(TRROSETTA_EDGES) - 1):
        return _from_matrix(values)
    if not np.allclose(values.sum(axis=2, dtype=np.float32), 1, atol=0.02):
        raise ValueError("its 37 bins do not sum to one; give probabilities, not logits")
    return {"distogram": Distogram(np.roll(values, -1, axis=2).astype(np.float32, copy=False), TRROSETTA_EDGES)}


def _load_array(stream: IO[bytes]) -> np.ndarray:
    """Load an array, unless its header shows that it is too large."""
    version = np.lib.format.read_magic(stream)
    shape, _, dtype = (
        np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    )(stream)
    check_length("the map", max(shape, default=0))
    if dtype.hasobject or np.prod(sorted(shape)[:-2]) > 128:
        raise ValueError(f"it holds {dtype} of shape {shape}, not one map; save each L × L map on its own")
    stream.seek(0)
    return np.lib.format.read_array(stream)


def _read_numpy(stream: IO[bytes]) -> dict[str, Any]:
    if stream.read(2) != b"PK":
        stream.seek(0)
        return _from_array(_load_array(stream))
    with zipfile.ZipFile(stream) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist()]
        arrays = {}
        for key in keys:
            if key in _NPZ_KEYS or len(keys) == 1:
                with archive.open(f"{key}.npy") as member:
                    arrays[key] = _load_array(member)
    parts = {key: arrays.pop(key) for key in _NPZ_KEYS[1:] if key in arrays}
    if not arrays and not parts.keys() - {"sequence"}:
        raise ValueError(f"it has no array called 'dist', only {', '.join(keys)}; save the map alone, or as 'dist'")
    if "sequence" in parts:
        parts["sequence"] = "".join(np.atleast_1d(parts["sequence"]).astype(str))
    return (_from_array(*arrays.values()) if arrays else {}) | parts


@dataclass
class _Text:
    """A text file as it is read: its sequence, the names of its columns, and the line of each row."""

    sequence: str = ""
    columns: list[str] = field(default_factory=list)
    lines: array = field(default_factory=lambda: array("I"))

    def rows(self, path: StrPath) -> Iterator[str]:
        """Yield the rows of numbers, up to the end of the first model."""
        in_sequence = False
        for number, line in numbered_lines(path):
            if line[0] in "0123456789+-." or line.startswith(("nan", "NaN")):
                self.lines.append(number)
                yield line.translate(_SEPARATORS) if "," in line or ";" in line else line
            elif line[0] in "#>" or not line.strip(",; \t"):
                continue
            elif self.lines and line.upper().startswith(("END", "MODEL")):
                return
            elif _KEYWORD.match(line) and not (in_sequence and line.isalpha()):  # "END" can end a sequence, too
                self.columns = line.lower().split() if line[0] in "iI" else self.columns
            elif not self.lines and (line.islower() or line.isupper()) and re.fullmatch(r"([A-Z ]+|[a-z]+)\*?", line):
                self.sequence += line
                in_sequence = True
            else:
                raise ReadError(path, f"{line[:40]!r} is no header, sequence or row of numbers; {_FORMATS}", number)


def _read_table(path: StrPath) -> tuple[np.ndarray, _Text]:
    text = _Text()
    rows = text.rows(path)
    if (first := next(rows, None)) is None:
        raise ReadError(path, f"it holds no pairs or rows of numbers; {_FORMATS}")
    width = len(first.split())
    check_length("the map", width)
    numeric = [k for k, name in enumerate(text.columns) if not name.startswith("residue")]
    usecols = numeric if len(numeric) < len(text.columns) else None
    try:
        return np.loadtxt(chain([first], rows), np.float32, usecols=usecols, ndmin=2), text
    except ReadError:
        raise
    except ValueError:
        problem = f"expected {width} numbers, as in the first row; mend the row, or check that the file is whole"
        raise ReadError(path, problem, text.lines[-1]) from None


def _from_pairs(table: np.ndarray, text: _Text, length: int, path: StrPath) -> dict[str, Any]:
    ends = table[:, :2]
    if (outside := ((ends < 1) | (ends > (length or MAX_RESIDUES))).any(axis=1)).any():
        row = outside.argmax()
        bound = f"the sequence has {length} residues" if length else f"the limit is {MAX_RESIDUES:,} residues"
        problem = f"there is no pair {ends[row, 0]:.0f}, {ends[row, 1]:.0f}: positions count from 1, and {bound}"
        raise ReadError(path, f"{problem}; check the numbering and the sequence", text.lines[row])
    i, j = np.sort(ends.astype(np.int32) - 1, axis=1).T
    length = length or j.max() + 1
    check_length("the sequence", length)

    def spread(values: np.ndarray, unlisted: Any = np.nan) -> np.ndarray:
        square = np.full((length, length, *values.shape[1:]), unlisted, np.float32)
        square[i, j] = square[j, i] = values
        return square

    if named := [name for name in text.columns if name in ("distance", "contact")]:
        fields = {"distance": "distances", "contact": "contacts"}
        names = [name for name in text.columns if not name.startswith("residue")]
        parts = {fields[name]: spread(table[:, names.index(name)]) for name in named}
    elif table.shape[1] == 13:
        beyond = np.eye(10)[-1]
        totals = table[:, 3:].sum(axis=1, keepdims=True)
        bins = np.where(totals > 0, table[:, 3:] / totals.clip(1e-9), beyond)
        return {"contacts": spread(table[:, 2]), "distogram": Distogram(spread(bins, beyond), CASP_EDGES)}
    elif table.shape[1] == 5 and table[:, 2].any() and (table[:, 3] != 8).any():  # bounds of a distance
        parts = {"distances": spread(table[:, 2:4].mean(axis=1))}
    else:
        parts = {"contacts": spread(table[:, -1])}
    if "distances" in parts:
        np.fill_diagonal(parts["distances"], 0)
    return parts


def _read_text(path: StrPath, sequence: str | None) -> dict[str, Any]:
    table, text = _read_table(path)
    own = clean_sequence(text.sequence) if text.sequence else None
    is_list = (table.shape[1] in _LIST_WIDTHS or text.columns) and not (table[:, :2] % 1).any()
    if is_list and not (len(table) == table.shape[1] and np.array_equal(table, table.T)):
        return _from_pairs(table, text, len(own or sequence or ""), path) | {"sequence": own}
    return _from_matrix(table) | {"sequence": own}


def read_prediction(path: StrPath, sequence: str | Protein | None = None) -> Prediction:
    """Read CASP RR (either mode), PSICOV, CCMpred, TSV, trRosetta npz or npy, or a model's PDB or mmCIF file.

    The content tells the format, and whether a matrix holds distances or scores. Of several models in an RR file,
    the first is read. RR rows with bounds other than those of a contact give distances, midway between the bounds.

    Parameters
    ----------
    path : path
    sequence : str or Protein, optional
        The sequence that was predicted, for files that do not hold it. Without one, a list of pairs ends at its
        highest position.

    Returns
    -------
    Prediction
    """
    name, suffix = split_name(path)
    if sequence is not None:
        sequence = sequence.sequence if isinstance(sequence, Protein) else clean_sequence(sequence)
    try:
        if STRUCTURE_SUFFIX.fullmatch(suffix):
            model = read_protein(path)
            parts: dict[str, Any] = {"sequence": model.sequence, "distances": model.distance_map()}
        else:
            with open_binary(path) as stream:
                start = stream.read(6)
                is_numpy = start.startswith((b"\x93NUMPY", b"PK\x03\x04"))
                content = BytesIO(start + stream.read()) if is_numpy else None
            parts = _read_numpy(content) if content else _read_text(path, sequence)
        own = parts.pop("sequence", None)
        if own and sequence and own != sequence:
            raise ValueError("it holds another sequence than the one given; leave that out to use the file's own")
        return Prediction(id=name, sequence=own or sequence, **parts)
    except ReadError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise ReadError(path, f"this is not a whole npz file ({error}); copy it or write it again") from None
    except ValueError as error:
        remedy = "" if ";" in str(error) else "; check that the file is whole"
        raise ReadError(path, f"{error}{remedy}") from None
