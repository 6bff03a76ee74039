"""Predictions as text: CASP RR, PSICOV, CCMpred, and tables with named columns."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skaspf.core.alphabet import clean_sequence
from skaspf.core.distogram import Distogram
from skaspf.core.limits import MAX_RESIDUES, check_length
from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import numbered_lines
from skaspf.io._prediction import CASP_EDGES

KNOWN_FORMATS = "give a CASP RR, PSICOV, CCMpred, TSV, npz or npy file"

_KEYWORD = re.compile(r"(PFRMAT|TARGET|AUTHOR|REMARK|METHOD|MODEL|RMODE|END)\b", re.IGNORECASE)
_SEQUENCE = re.compile(r"([A-Z\s]+|[a-z]+)\*?")
_ROW_STARTS = (*"0123456789+-.", "nan", "NaN")
_SEPARATORS = str.maketrans(",;", "  ")
_LIST_WIDTHS = (3, 5, 13)  # i j p; i j lower upper p; i j p0 … p10
_NAMED_PARTS = {"distance": "distances", "contact": "contacts"}

Lines = Iterator[tuple[int, str]]


class Table(NamedTuple):
    """The numbers of a file, with the line of each row, and what the header says."""

    values: np.ndarray
    lines: array
    sequence: str | None = None
    parts: tuple[str, ...] = ()

    @property
    def lists_pairs(self) -> bool:
        values = self.values
        is_matrix = len(values) == values.shape[1] and np.array_equal(values, values.T)
        return bool(self.parts) or (values.shape[1] in _LIST_WIDTHS and not (values[:, :2] % 1).any() and not is_matrix)


def _load(rows: Lines, path: StrPath, expected: str, **options: Any) -> tuple[np.ndarray, array]:
    numbers = array("I")

    def texts() -> Iterator[str]:
        for number, text in rows:
            numbers.append(number)
            yield text

    stream = texts()
    if (first := next(stream, None)) is None:
        raise ReadError(path, f"it holds no pairs or rows of numbers; {KNOWN_FORMATS}")
    check_length("the map", len(first.split()))
    try:
        return np.loadtxt(chain([first], stream), np.float32, ndmin=2, **options), numbers
    except ReadError:
        raise
    except ValueError:
        raise ReadError(
            path, f"expected {expected}; mend the row, or check that the file is whole", numbers[-1]
        ) from None


def _rows(lines: Lines, path: StrPath) -> Lines:
    """Yield rows of numbers, up to the end of the first model."""
    for number, line in lines:
        line = line.lstrip()
        if line.startswith(_ROW_STARTS):
            yield number, line.translate(_SEPARATORS) if "," in line or ";" in line else line
        elif line.upper().startswith(("END", "MODEL")):
            return
        elif line[0] != "#" and line.strip(",; \t") and not _KEYWORD.match(line):
            raise ReadError(path, f"{line[:40]!r} is no header, sequence or row of numbers; {KNOWN_FORMATS}", number)


def _named_table(lines: Lines, names: list[str], delimiter: str | None, path: StrPath) -> Table:
    parts = [name for name in _NAMED_PARTS if name in names]
    wanted = ["i", "j", *parts]
    decimal = "." if delimiter == "," else ","
    rows = ((number, line.replace(decimal, ".")) for number, line in lines if line.strip(",;\t"))
    options = {"delimiter": delimiter, "quotechar": '"', "usecols": [names.index(name) for name in wanted]}
    values, numbers = _load(rows, path, f"a number under each of {', '.join(wanted)}", **options)
    return Table(values, numbers, parts=tuple(_NAMED_PARTS[name] for name in parts))


def read_table(path: StrPath) -> Table:
    """Read a file's header, of which any part may be missing, and then its numbers."""
    lines = numbered_lines(path, keep_tabs=True)
    sequence = ""
    for number, line in lines:
        delimiter = next((mark for mark in "\t;," if mark in line), None)
        names = [name.strip('" ') for name in line.lower().split(delimiter)]
        line = line.lstrip()
        if line[0] in "#>" or (_KEYWORD.match(line) and not (sequence and line.isalpha())):  # END can be residues
            continue
        if "i" in names and "j" in names:
            if not _NAMED_PARTS.keys().isdisjoint(names):
                return _named_table(lines, names, delimiter, path)
        elif _SEQUENCE.fullmatch(line):
            sequence += line
        else:
            lines = chain([(number, line)], lines)
            break
    values, numbers = _load(_rows(lines, path), path, "as many numbers as in the first row")
    return Table(values, numbers, clean_sequence(sequence) if sequence else None)


def pair_maps(table: Table, length: int | None, path: StrPath) -> dict[str, Any]:
    """Spread a list of pairs over square maps, which end at its highest position unless `length` is known."""
    ends, values = table.values[:, :2], table.values[:, 2:]
    inside = ((ends >= 1) & (ends <= (length or MAX_RESIDUES)) & (ends % 1 == 0)).all(axis=1)
    if not inside.all():
        row = inside.argmin()
        bound = f"the sequence has {length} residues" if length else f"the limit is {MAX_RESIDUES:,} residues"
        problem = f"there is no pair {ends[row, 0]:g}, {ends[row, 1]:g}: positions count from 1, and {bound}"
        raise ReadError(path, f"{problem}; check the numbering and the sequence", table.lines[row])
    i, j = np.sort(ends.astype(np.int32) - 1, axis=1).T
    size = length or j.max() + 1
    check_length("the sequence", size)

    def spread(listed: np.ndarray, unlisted: Any = np.nan) -> np.ndarray:
        square = np.full((size, size, *listed.shape[1:]), unlisted, np.float32)
        square[i, j] = square[j, i] = listed
        return square

    maps: dict[str, Any]
    if table.parts:
        maps = {part: spread(column) for part, column in zip(table.parts, values.T, strict=True)}
    elif values.shape[1] == len(CASP_EDGES):
        beyond, totals = np.eye(len(CASP_EDGES) - 1, dtype=np.float32)[-1], values[:, 1:].sum(axis=1, keepdims=True)
        bins = np.where(totals > 0, values[:, 1:] / totals.clip(1e-9), beyond)
        maps = {"contacts": spread(values[:, 0]), "distogram": Distogram(spread(bins, beyond), CASP_EDGES)}
    elif values.shape[1] == 3 and values[:, 0].any() and (values[:, 1] != 8).any():  # the bounds of a distance
        maps = {"distances": spread(values[:, :2].mean(axis=1))}
    elif values.shape[1] == 1 and table.sequence is None and (values >= 3).all():
        raise ReadError(path, "its third column could be distances or scores; head it 'i j distance' or 'i j contact'")
    else:
        maps = {"contacts": spread(values[:, -1])}
    if "distances" in maps:
        np.fill_diagonal(maps["distances"], 0)
    return maps
