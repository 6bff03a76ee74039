"""Sliding windows, which turn chains into an ordinary table."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_scalar

from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode
from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, as_samples, as_targets
from skaspf.core.saving import public

PAST_THE_END = UNKNOWN + 1
"""The residue code of a position outside the chain."""
UNITS = np.delete(np.eye(PAST_THE_END + 1, dtype=np.float32), UNKNOWN, axis=1)
"""The 21 units of each residue code. An unknown residue lights none."""
MAX_WIDTH = 101


def residue_units(protein: Protein, *, use_profile: bool) -> np.ndarray:
    """Return L × 21 units: the profile with rows that sum to one, and the letters where there is none."""
    units = UNITS[encode(protein.sequence)]
    if use_profile and protein.profile is not None:
        totals = protein.profile.sum(axis=1, keepdims=True)
        np.divide(protein.profile, totals, out=units[:, :-1], where=totals > 0)
    return units


class Windows:
    """The window of every residue of some chains, copied out only when it is asked for.

    Parameters
    ----------
    chains : sequence of ndarray of shape (L, ...)
        Any values along each chain.
    outside : scalar or ndarray
        The value of a position past either end.
    width, position : int
        The size of a window, and where its own residue stands.

    Attributes
    ----------
    track : ndarray
        The chains end to end, with enough of `outside` between them that no window sees two.
    starts : ndarray of shape (n_residues,)
        Where in `track` each window begins.
    """

    def __init__(self, chains: Sequence[np.ndarray], outside: Any, width: int, position: int) -> None:
        lengths = [len(chain) for chain in chains]
        self.width = width
        self.starts = np.arange(sum(lengths)) + np.repeat(np.arange(len(chains)) * (width - 1), lengths)
        shape = (sum(lengths) + len(chains) * (width - 1), *chains[0].shape[1:])
        self.track = np.full(shape, outside, chains[0].dtype)
        self.track[self.starts + position] = np.concatenate(chains)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> np.ndarray:
        """Return a table with one flattened window for each of `rows`."""
        n_values = self.track[0].size
        return sliding_window_view(self.track.ravel(), self.width * n_values)[::n_values][self.starts[rows]]


@public("skaspf.preprocessing")
class WindowEncoder(TransformerMixin, ProteinEstimator):
    """Turn chains into a table with one row for each place of a sliding window.

    Each position of a window is 21 units: the amino acids ``ACDEFGHIKLMNPQRSTVWY``, and one for "past the end".
    There is nothing to learn, so `fit` is optional.

    Parameters
    ----------
    width : int, default=17
        Residues in a window, up to 101.
    position : int, optional
        The place in the window, from 0, of the residue that labels it. The middle by default.
    start : int, optional
        The residue, from 0, at which the first window begins. By default it overhangs the chain, so that every
        residue labels a window. The last window is always the one that the last residue labels.
    encoding : {"letters", "profile"}, default="letters"
        One unit for each letter, or the frequencies of `Protein.profile` for the chains that have one.

    Examples
    --------
    >>> encoder = WindowEncoder(width=5, start=0)
    >>> encoder.transform(["ARNSTVVSTAA"]).shape
    (9, 105)
    >>> encoder.letters(["ARNSTVVSTAA"])[:3].tolist(), encoder.labels(["HHHHLLLEEEE"])[:3].tolist()
    (['ARNST', 'RNSTV', 'NSTVV'], ['H', 'H', 'L'])
    """

    def __init__(
        self, *, width: int = 17, position: int | None = None, start: int | None = None, encoding: str = "letters"
    ) -> None:
        self.width = width
        self.position = position
        self.start = start
        self.encoding = encoding

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    @property
    def labelled_position(self) -> int:
        """`position` with its default filled in. Asking for it checks every parameter."""
        check_scalar(self.width, "width", Integral, min_val=1, max_val=MAX_WIDTH)
        position = self.width // 2 if self.position is None else self.position
        check_scalar(position, "position", Integral, min_val=0, max_val=self.width - 1)
        if self.start is not None:
            check_scalar(self.start, "start", Integral, min_val=-position)
        if self.encoding not in ("letters", "profile"):
            raise ValueError(f"encoding must be 'letters' or 'profile', not {self.encoding!r}")
        return position

    def slide(self, chains: Sequence[np.ndarray], outside: Any) -> Windows:
        """Return lazy windows over any arrays of per-residue values, which are `outside` past the ends."""
        windows = Windows(chains, outside, self.width, position := self.labelled_position)
        if self.start is not None:
            residues = np.concatenate([np.arange(len(chain)) for chain in chains])
            windows.starts = windows.starts[residues >= self.start + position]
        return windows

    def fit(self, X: Any, y: Any = None) -> "WindowEncoder":
        """Check the parameters and the chains."""
        proteins = as_proteins(X)
        if y is not None:
            as_targets(y, proteins)
        self.position_ = self.labelled_position
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the float32 table, of shape (n_windows, 21 × width), with the chains one after another."""
        units = [residue_units(protein, use_profile=self.encoding == "profile") for protein in as_proteins(X)]
        return self.slide(units, UNITS[PAST_THE_END])[:]

    def letters(self, X: Any) -> np.ndarray:
        """Return each row's window as a string, with ``-`` past the ends."""
        return self._text([protein.sequence for protein in as_proteins(X)]).view(f"U{self.width}")[:, 0]

    def labels(self, y: Any) -> np.ndarray:
        """Return each row's label, given a string of states for each chain."""
        return self._text(as_samples(y))[:, self.labelled_position]

    def groups(self, X: Any) -> np.ndarray:
        """Return the index of each row's chain, with which a splitter keeps chains whole."""
        chains = [np.full(len(protein), k) for k, protein in enumerate(as_proteins(X))]
        windows = self.slide(chains, -1)
        return windows.track[windows.starts + self.labelled_position]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the columns' names, such as ``A@-8`` for alanine eight places before the labelled residue."""
        offsets = np.arange(self.width) - self.labelled_position
        return np.array([f"{unit}@{offset:+d}" for offset in offsets for unit in (*AMINO_ACIDS, "end")], object)

    def _text(self, strings: list[str]) -> np.ndarray:
        return self.slide([np.array(list(string), "U1") for string in strings], "-")[:]
