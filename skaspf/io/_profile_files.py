"""Profiles from files: PSI-BLAST's ASCII matrices, and alignments."""

import re

import numpy as np

from skaspf.core.protein import Protein
from skaspf.io._alignments import read_alignment
from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import file_kind, numbered_lines, split_name
from skaspf.io._profiles import log_odds_to_profile

_ROW = re.compile(r"(\d+)\s+([A-Za-z*])(?![A-Za-z])(.*)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")  # fixed-width columns touch, as in "-9-10"


def _read_matrix(path: StrPath, query: str | Protein | None) -> Protein:
    columns, letters = "", []
    scores: list[list[str]] = []
    for number, line in numbered_lines(path):
        if not columns:
            columns = "".join(line.split()[:20]) if line.split()[:4] == list("ARND") else ""
        elif row := _ROW.match(line):
            values = _NUMBER.findall(row[3])[:20]
            if len(values) < 20 or int(row[1]) != len(scores) + 1:
                problem = f"expected position {len(scores) + 1} and its 20 scores; give one whole PSI-BLAST matrix"
                raise ReadError(path, problem, number)
            letters.append(row[2].replace("*", "X"))
            scores.append(values)
    if not scores or len(columns) != 20:
        raise ReadError(path, "it holds no rows of scores; write the matrix with psiblast -out_ascii_pssm")
    protein = Protein(split_name(path)[0], "".join(letters), profile=log_odds_to_profile(scores, columns))
    if query is None:
        return protein
    target = query if isinstance(query, Protein) else Protein(protein.id, query)
    start = protein.sequence.find(target.sequence)
    if start < 0:
        raise ReadError(path, f"the matrix was made for another sequence than {target.id}'s; search with that one")
    return target.with_profile(protein.profile[start : start + len(target)])  # type: ignore[index]


def read_profile(path: StrPath, query: str | Protein | None = None) -> np.ndarray:
    """Read amino-acid frequencies from an alignment or from a PSI-BLAST ASCII matrix.

    Parameters
    ----------
    path : path
    query : str or Protein, optional
        Whose profile it is, as in `read_alignment`. Give the protein itself to be sure that the two fit.

    Returns
    -------
    ndarray of shape (L, 20)
        Columns in the order ``ACDEFGHIKLMNPQRSTVWY``, ready for `Protein.with_profile`.
    """
    if file_kind(path) == "profile":
        return np.array(_read_matrix(path, query).profile)
    return read_alignment(path, query).profile()


def read_profiled_protein(path: StrPath, query: str | Protein | None = None) -> Protein:
    """Return the query of an alignment or a PSI-BLAST matrix, carrying the profile that `read_profile` reads.

    A `Protein` given as `query` keeps its name and structure. Otherwise the result is named after the file.
    """
    if file_kind(path) == "profile":
        return _read_matrix(path, query)
    alignment = read_alignment(path, query)
    try:
        protein = query if isinstance(query, Protein) else Protein(split_name(path)[0], alignment.sequence)
    except ValueError as error:
        raise ReadError(path, str(error)) from None
    return protein.with_profile(alignment.profile())
