"""One protein from whatever stands for it."""

from typing import Any

from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein, looks_like_path
from skaspf.io import ReadError, file_kind, from_biopython, read_profiled_protein, read_protein, read_sequences


def is_entity(sample: Any) -> bool:
    """Tell a Biopython structure, model or chain."""
    return getattr(sample, "level", None) in ("S", "M", "C")


def load_protein(sample: Any, name: str = "query", chain: str | None = None) -> Protein:
    """Return the protein of any sample that `skaspf.preprocessing.ProteinLoader` takes."""
    if isinstance(sample, tuple) and len(sample) == 2 and looks_like_path(sample[0]):
        return read_protein(*sample)
    if is_entity(sample):
        return from_biopython(sample, chain)
    if not looks_like_path(sample):
        return as_protein(sample, name)
    kind = file_kind(sample)
    if kind == "structure":
        return read_protein(sample, chain)
    if kind != "sequences":
        return read_profiled_protein(sample)
    protein, *others = read_sequences(sample, on_error="raise")
    if others:
        raise ReadError(sample, f"it holds {len(others) + 1} sequences, not one; pass read_sequences(path) as X")
    return protein
