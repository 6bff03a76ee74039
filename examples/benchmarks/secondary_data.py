"""The secondary-structure data sets, as proteins and their states."""

import gzip
import json
from dataclasses import dataclass
from functools import cache

from reference_data import DATA, scop_domains

from skaspf import Protein


@dataclass(frozen=True)
class Chains:
    """Proteins, their states, and whatever else their data set says about each."""

    X: list
    y: list
    records: list

    def where(self, keep):
        """Return the chains whose record passes a test."""
        rows = [row for row in zip(self.X, self.y, self.records, strict=True) if keep(row[2])]
        return Chains(*map(list, zip(*rows, strict=True)))

    def lone(self):
        """Return the same chains without their profiles."""
        return Chains([Protein(protein.id, protein.sequence) for protein in self.X], self.y, self.records)


def _load(name, states):
    from skaspf.io import alignment_to_profile, log_odds_to_profile

    with gzip.open(DATA / "secondary" / f"{name}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    proteins = []
    for record in records:
        if "pssm" in record:
            profile = log_odds_to_profile(record.pop("pssm"))
        else:
            profile = alignment_to_profile(record["alignment"] or [record["sequence"]], weighted=True)
        proteins.append(Protein(record["id"], record["sequence"], profile=profile))
    return Chains(proteins, [record[states] for record in records], records)


@cache
def cb513():
    """Return CB513, with profiles from its alignments and eight states."""
    return _load("cb513", "dssp")


@cache
def rs126():
    """Return RS126, with profiles from its alignments and three states, in which G counts as helix."""
    return _load("rs126", "states")


@cache
def jpred4(states="states"):
    """Return JPred4's training set, with PSI-BLAST profiles, and its own three `states` or the eight of `dssp`."""
    return _load("jpred4_train", states).where(lambda record: record[states])


def scop(split=None):
    """Return SCOP domains with eight states. A split leaves out the relatives of CB513 and RS126."""
    domains = [domain for domain in scop_domains(split) if not (split and domain.near_secondary_test)]
    return Chains([domain.protein for domain in domains], [domain.dssp for domain in domains], domains)
