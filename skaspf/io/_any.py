"""One protein from whatever stands for it."""

from typing import Any

from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein, looks_like_path
from skaspf.io._errors import ReadError
from skaspf.io._fasta import read_sequences
from skaspf.io._files import file_kind
from skaspf.io._profile_files import read_profiled_protein
from skaspf.io._structures import from_biopython, read_protein


def is_entity(sample: Any) -> bool:
    """Tell a Biopython structure, model or chain."""
    return getattr(sample, "level", None) in ("S", "M", "C")


def is_path_and_chain(sample: Any) -> bool:
    if not (isinstance(sample, tuple) and len(sample) == 2 and looks_like_path(sample[0])):
        return False
    return sample[1] is None or (
        isinstance(sample[1], str | int) and len(str(sample[1])) < 10 and not looks_like_path(sample[1])
    )


def load_protein(sample: Any, name: str = "query", chain: str | None = None) -> Protein:
    """Return the protein of any sample that `skaspf.preprocessing.ProteinLoader` takes."""
    if is_path_and_chain(sample):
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
