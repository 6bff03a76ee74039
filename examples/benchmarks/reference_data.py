"""The reference data sets of the benchmarks and training recipes, which are not part of the project.

They lie in the folder that ``SKASPF_DATA`` names, by default ``shared/data`` beside the checkout.
Slow intermediate results are kept in the folder that ``SKASPF_WORK`` names.
"""

import csv
import gzip
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from skaspf import Protein

DATA = Path(os.environ.get("SKASPF_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
WORK = Path(os.environ.get("SKASPF_WORK", Path.home() / ".cache" / "skaspf-benchmarks"))


@dataclass(frozen=True)
class Domain:
    """A SCOP domain, with its classification, its DSSP output and its place in the splits."""

    protein: Protein
    sccs: str
    split: str
    near_secondary_test: bool
    fold_query: bool
    dssp: str
    accessibility: np.ndarray

    @property
    def superfamily(self) -> str:
        return self.sccs.rsplit(".", 1)[0]

    @property
    def fold(self) -> str:
        return self.sccs.rsplit(".", 2)[0]


@cache
def scop_domains(split: str | None = None) -> list[Domain]:
    """Return the 8,451 domains, or those of the ``train``, ``validation`` or ``test`` split."""
    if split:
        return [domain for domain in scop_domains() if domain.split == split]
    with np.load(DATA / "scop40" / "residues.npz") as arrays:
        offsets, packed, accessibility = arrays["offsets"], arrays["xyz"], arrays["accessibility"]
    xyz = np.where(packed == -32768, np.nan, packed * np.float32(0.05))
    with gzip.open(DATA / "scop40" / "domains.tsv.gz", "rt") as table:
        return [
            Domain(
                Protein(row["id"], row["sequence"], xyz[start:stop]),
                row["sccs"],
                row["split"],
                row["near_secondary_test"] == "1",
                row["fold_query"] == "1",
                row["dssp"],
                accessibility[start:stop],
            )
            for row, start, stop in zip(csv.DictReader(table, delimiter="\t"), offsets[:-1], offsets[1:], strict=True)
        ]


def psicov150() -> list[Protein]:
    """Return the 150 chains of the PSICOV benchmark."""
    from skaspf.io import read_protein

    return [read_protein(path) for path in sorted((DATA / "psicov150").iterdir())]


def capsids() -> list[Protein]:
    """Return the longest observed chain of each capsid entry."""
    from skaspf.io import read_protein

    with (DATA / "capsids.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [read_protein(DATA / "capsids" / f"{row['id']}.pdb.gz", chain=row["chain"]) for row in rows]
