"""The chains that ship with the package."""

import csv
from functools import cache
from pathlib import Path

from skaspf.core.protein import Protein
from skaspf.io import read_protein

_FOLDER = Path(__file__).parent / "sample"


def describe_sample() -> list[dict[str, str]]:
    """Return a row for each chain of `load_sample`: ``id``, ``entry``, ``chain``, ``family``, ``doi``, ``depositors``.

    Examples
    --------
    >>> describe_sample()[3]["family"]
    'Kunitz domain'
    """
    with (_FOLDER / "chains.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def sample_paths() -> list[Path]:
    """Return the PDB files of `load_sample`, in its order. They share one folder."""
    return [_FOLDER / f"{row['id']}.pdb.gz" for row in describe_sample()]


@cache
def _proteins() -> tuple[Protein, ...]:
    return tuple(map(read_protein, sample_paths()))


def load_sample() -> list[Protein]:
    """Return 28 real chains of 17 families, with backbone and Cβ. It needs no network.

    Three families have several members, so group relatives before you cross-validate. The structures are the work
    of their wwPDB depositors, whom `describe_sample` credits, and are in the public domain (CC0).

    Examples
    --------
    >>> load_sample()[0]
    Protein('1a8o_A', 70 residues, 70 observed)
    """
    return list(_proteins())
