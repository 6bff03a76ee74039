"""Ragged samples in and out of estimators: one sample is one protein."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from skaspf.core.alphabet import refuse_lookalikes
from skaspf.core.limits import MAX_RESIDUES, check_length
from skaspf.core.protein import Protein

_BATCH_CELLS = 2_000_000  # 8 MB of maps


def object_array(items: Iterable[Any]) -> np.ndarray:
    """Return a 1-D object array, which never stacks items of equal shape."""
    return np.fromiter(items, object)


def _is_record(sample: Any) -> bool:
    return hasattr(sample, "seq") and hasattr(sample, "id")


def _is_sequence(sample: Any) -> bool:
    return isinstance(sample, str) or hasattr(sample, "translate") and hasattr(sample, "defined")  # noqa: RUF021


def looks_like_path(sample: Any) -> bool:
    """Tell a path from a sequence, which has no dots or slashes, and is no folder's name unless in upper case."""
    if not isinstance(sample, str):
        return isinstance(sample, os.PathLike)
    return not {".", "/", "\\"}.isdisjoint(sample) or (not sample.isupper() and os.path.isdir(sample))  # noqa: PTH112


def as_protein(sample: Any, name: str = "query", *, limit: int = MAX_RESIDUES) -> Protein:
    """Turn a `Protein`, a sequence or a Biopython record into a `Protein`. A bare sequence is called `name`."""
    if looks_like_path(sample):
        raise ValueError(
            f"{str(sample)[:80]!r} looks like a path, not a sequence; "
            "read it with skaspf.io, or start a Pipeline with ProteinLoader"
        )
    if isinstance(sample, Protein):
        protein = sample
    elif _is_record(sample) or _is_sequence(sample):
        protein = Protein(sample.id, str(sample.seq)) if _is_record(sample) else Protein(name, str(sample))
        try:
            refuse_lookalikes(protein.sequence)
        except ValueError as error:
            raise ValueError(f"{protein.id}: {error}") from None
    else:
        raise TypeError(
            f"{name} is of type {type(sample).__name__}; give a Protein, a sequence or a Biopython record "
            "(ProteinLoader converts Biopython chains and structures)"
        )
    check_length(protein.id, len(protein), limit)
    return protein


def as_samples(X: Any) -> list[Any]:
    """Return the samples of `X` as a list. A lone protein or string is one sample, and a table must have one column."""
    if isinstance(X, Protein | os.PathLike) or _is_sequence(X) or _is_record(X):
        return [X]
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:
        X = np.asarray(X, object)[:, 0]
    if not isinstance(X, Iterable) or isinstance(X, Mapping) or getattr(X, "ndim", 1) != 1:
        raise TypeError(f"X must be a list, 1-D array or Series of proteins or sequences, not this {type(X).__name__}")
    samples = list(X)
    if not samples:
        raise ValueError("X is empty; give at least one protein")
    return samples


def as_proteins(X: Any, *, limit: int = MAX_RESIDUES) -> list[Protein]:
    """Turn the `X` of any estimator into proteins of at most `limit` residues."""
    return [as_protein(sample, f"sequence_{k}", limit=limit) for k, sample in enumerate(as_samples(X), 1)]


def n_cells(protein: Protein) -> int:
    """Return the size of a protein's map, as a measure of memory. Even the smallest has some overhead."""
    return max(len(protein), 50) ** 2


def batches(X: Iterable[Any]) -> Iterator[list[Protein]]:
    """Yield the proteins of `X`, which is read as it is needed, in lists whose maps take a few megabytes."""
    batch, cells = [], 0
    for k, sample in enumerate([X] if isinstance(X, str | Protein) else X, 1):
        batch.append(as_protein(sample, f"sequence_{k}"))
        if (cells := cells + n_cells(batch[-1])) >= _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def require_protein(**arguments: Any) -> None:
    """Raise unless each argument is one `Protein`."""
    for name, value in arguments.items():
        if not isinstance(value, Protein):
            remedy = "read it with skaspf.io.read_protein" if looks_like_path(value) else "take one from a list"
            raise TypeError(f"{name} must be a Protein, not a {type(value).__name__}; {remedy}")


def require_structures(targets: Iterable[Any], alternative: str = "give its map in y") -> None:
    """Raise if one of the targets is a protein of which nothing is seen."""
    for target in targets:
        if isinstance(target, Protein) and not target.observed.any():
            raise ValueError(f"{target.id} has no structure; read it with read_protein, or {alternative}")


def as_targets(y: Any, proteins: list[Protein]) -> list[Any]:
    """Return `y` as a list with one target for each protein."""
    targets = [y] if isinstance(y, str | Protein) else list(y)
    if len(targets) != len(proteins):
        raise ValueError(f"X has {len(proteins)} proteins but y has {len(targets)} targets; give one for each")
    return targets


def as_distance_map(target: Any, protein: Protein) -> np.ndarray:
    """Return the float32 map of a target, which is an L × L array or a `Protein`, checked against its protein."""
    distances = target.distance_map() if isinstance(target, Protein) else np.asarray(target, np.float32)
    if distances.shape != (len(protein), len(protein)):
        raise ValueError(f"{protein.id} has {len(protein)} residues but its target has shape {distances.shape}")
    if (distances < 0).any() or np.isinf(distances).any():
        raise ValueError(f"the target of {protein.id} has negative or infinite distances; mark unseen pairs with NaN")
    return distances
