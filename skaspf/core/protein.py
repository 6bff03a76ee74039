"""One protein chain."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skaspf.core.alphabet import AMINO_ACIDS, clean_sequence, encode
from skaspf.core.atoms import CA, CB, ideal_cb
from skaspf.core.limits import check_length
from skaspf.core.saving import FORMAT, check_format, public

_GLYCINE = AMINO_ACIDS.index("G")


@public("skaspf")
@dataclass(frozen=True, eq=False, repr=False, init=False)
class Protein:
    """One immutable chain: its full sequence, and its structure as far as that is known.

    Parameters
    ----------
    id : str
        A name for results and messages.
    sequence : str
        One-letter codes. Case, white space and a final ``*`` are ignored.
    coordinates : array-like of shape (L, 5, 3), optional
        N, CA, C, O and CB in Å, NaN where unseen. A missing Cβ is placed from the backbone or the Cα trace;
        glycine has none.
    residue_numbers : array-like of shape (L,), optional
        The author's numbering; 1 to L by default.
    insertion_codes : array-like of shape (L,), optional
        The author's insertion codes; empty strings by default.
    profile : array-like of shape (L, 20), optional
        Amino-acid frequencies in the order ``ACDEFGHIKLMNPQRSTVWY``.
    confidence : array-like of shape (L,), optional
        For a model, how far each residue can be trusted, from 0 to 1.

    Examples
    --------
    >>> Protein("example", "mktayiakqr")
    Protein('example', 10 residues, 0 observed)
    """

    id: str
    sequence: str
    coordinates: np.ndarray | None
    _: KW_ONLY
    residue_numbers: np.ndarray
    insertion_codes: np.ndarray
    profile: np.ndarray | None
    confidence: np.ndarray | None

    def __init__(
        self,
        id: str,
        sequence: str,
        coordinates: ArrayLike | None = None,
        *,
        residue_numbers: ArrayLike | None = None,
        insertion_codes: ArrayLike | None = None,
        profile: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
    ) -> None:
        try:
            sequence = clean_sequence(sequence)
        except ValueError as error:
            raise ValueError(f"{id}: {error}") from None
        length = len(sequence)

        def per_residue(name: str, values: ArrayLike | None, dtype: DTypeLike, *shape: int) -> np.ndarray | None:
            if values is None:
                return None
            array = np.array(values, dtype)
            if array.shape != (length, *shape):
                raise ValueError(f"{id}: {name} must have shape {(length, *shape)}, not {array.shape}")
            return array

        atoms = per_residue("coordinates", coordinates, np.float32, 5, 3)
        if atoms is not None:
            atoms[~np.isfinite(atoms).all(axis=2)] = np.nan
            missing = np.isnan(atoms[:, CB, 0]) & ~np.isnan(atoms[:, CA, 0]) & (encode(sequence) != _GLYCINE)
            if missing.any():
                atoms[missing, CB] = ideal_cb(atoms)[missing]
        frequencies = per_residue("profile", profile, np.float32, len(AMINO_ACIDS))
        if frequencies is not None and not (np.isfinite(frequencies) & (frequencies >= 0)).all():
            raise ValueError(f"{id}: a profile holds frequencies, not log-odds or NaN; read it with read_profile")
        numbers = np.arange(1, length + 1) if residue_numbers is None else residue_numbers
        codes = np.zeros(length, "U1") if insertion_codes is None else insertion_codes
        self._set(
            id=str(id),
            sequence=sequence,
            coordinates=atoms,
            residue_numbers=per_residue("residue_numbers", numbers, np.int32),
            insertion_codes=per_residue("insertion_codes", codes, "U1"),
            profile=frequencies,
            confidence=per_residue("confidence", confidence, np.float32),
        )

    def _set(self, **values: Any) -> None:
        for value in values.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(values)

    @property
    def cb(self) -> np.ndarray:
        """The points between which distances are taken, L × 3: Cβ, Cα for glycine, NaN where unseen."""
        if self.coordinates is None:
            raise ValueError(f"{self.id} has no structure; read it from a PDB or mmCIF file with read_protein")
        is_glycine = (encode(self.sequence) == _GLYCINE) & ~np.isnan(self.coordinates[:, CA, 0])
        return np.where(is_glycine[:, None], self.coordinates[:, CA], self.coordinates[:, CB])

    @property
    def observed(self) -> np.ndarray:
        """A mask of the residues whose position is known."""
        return np.zeros(len(self), bool) if self.coordinates is None else ~np.isnan(self.cb[:, 0])

    def distance_map(self) -> np.ndarray:
        """Return the L × L distances between Cβ atoms (Cα for glycine) in Å, NaN for unseen residues."""
        check_length(self.id, len(self))
        return pairwise_distances(self.cb)

    def with_profile(self, profile: ArrayLike) -> "Protein":
        """Return a copy that carries L × 20 amino-acid frequencies, as `skaspf.io.read_profile` gives them."""
        return replace(self, profile=profile)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.sequence)

    def __repr__(self) -> str:
        return f"Protein({self.id!r}, {len(self)} residues, {self.observed.sum()} observed)"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Protein):
            return NotImplemented
        return all(_same(getattr(self, field.name), getattr(other, field.name)) for field in fields(self))

    def __hash__(self) -> int:
        return hash((self.id, self.sequence))

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "fields": vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        self._set(**state["fields"])


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    return type(a) is type(b) and a == b


def pairwise_distances(points: np.ndarray) -> np.ndarray:
    """Return the float32 distances between all rows of an n × 3 array."""
    from scipy.spatial.distance import pdist, squareform

    distances = squareform(pdist(points).astype(np.float32))
    np.fill_diagonal(distances, 0 * points[:, 0])  # NaN for an unseen point
    return distances
