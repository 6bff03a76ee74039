"""Which SCOP domains a query may not use as templates, under the "under 30%" and "no relatives" rules."""

import hashlib
import json
import os
from functools import cache

import numpy as np
from fold_protocol import phmmer_evalues
from reference_data import WORK, scop_domains

from skaspf.alignment import align_sequences

RULES = ("under 30%", "no relatives")


def too_similar(a: str, b: str) -> bool:
    """Tell whether the local alignment has identical residues for 30% or more of the shorter sequence."""
    return 10 * align_sequences(a, b).identities(a, b) >= 3 * min(len(a), len(b))


@cache
def _relatives(sequence: str) -> dict[str, list[int]]:
    path = WORK / "relatives" / f"{hashlib.sha256(sequence.encode()).hexdigest()[:24]}.json"
    if not path.exists():
        similar = [k for k, domain in enumerate(scop_domains()) if too_similar(sequence, domain.protein.sequence)]
        found = np.flatnonzero(phmmer_evalues(sequence) <= 1e-3).tolist()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps({"similar": similar, "phmmer": found}))
        partial.replace(path)
    return json.loads(path.read_text())


def excluded(sequence: str, rule: str) -> set[str]:
    """Return the ids that one of `RULES` drops for a query. Half a second the first time, then cached on disk."""
    if rule not in RULES:
        raise ValueError(f"rule must be one of {RULES}")
    domains, relatives = scop_domains(), _relatives(sequence)
    if rule == "under 30%":
        return {domains[k].protein.id for k in relatives["similar"]}
    superfamilies = {domains[k].superfamily for k in relatives["similar"] + relatives["phmmer"]}
    return {domain.protein.id for domain in domains if domain.superfamily in superfamilies}
