"""The size past which a library is refused before anything is allocated."""

import os
from collections.abc import Sequence

from skaspf.core.protein import Protein

MAX_FRAGMENTS = 4_000_000_000
"""The most fragments in a library: about 60,000 whole chains, which take 110 GB."""


def physical_memory() -> float:
    """Return the machine's memory in bytes, or infinity where the system does not tell."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else float("inf")


def check_library_size(proteins: Sequence[Protein], bytes_each: int) -> None:
    """Raise if the fragments of `proteins` are past the limit, or cannot fit in this machine at `bytes_each`."""
    fragments = sum(len(protein) * (len(protein) - 1) // 2 for protein in proteins)
    size = f"the library of {len(proteins):,} chains has {fragments:,} fragments"
    remedy = "keep one chain of each family (see homology_groups), or split long chains into domains"
    if fragments > MAX_FRAGMENTS:
        raise ValueError(f"{size} and the limit is {MAX_FRAGMENTS:,}; {remedy}")
    needed = fragments * bytes_each
    if needed > physical_memory():
        raise ValueError(
            f"{size}, which need {needed / 1e9:,.0f} GB, and this machine's limit is {physical_memory() / 1e9:,.0f} GB "
            f"of memory; {remedy}"
        )
