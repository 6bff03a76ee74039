"""The information-theory method of Garnier, Osguthorpe and Robson."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.shipped import shipped, starts_pretrained
from skaspf.io._profiles import BACKGROUND
from skaspf.preprocessing._window import PAST_THE_END, UNITS, residue_units
from skaspf.secondary._base import WindowClassifier
from skaspf.secondary._network import softmax

_N_CODES = PAST_THE_END + 1
_SINGLE_PSEUDOCOUNT = 20
_STRETCH = 0.75


@public("skaspf.secondary")
class GORClassifier(WindowClassifier):
    """Predict each state from the information that the residues around it carry, singly and in pairs (GOR IV).

    A chain that has a `Protein.profile` gets the information averaged over its alignment, as in GOR V.

    Parameters
    ----------
    width : int, default=17
        Residues in the window.
    position : int, optional
        Where the predicted residue stands in the window, from 0. The middle by default.
    pair_weight : float, default=0.55
        The weight of what each pair of positions says beyond its two residues. 0 leaves single residues (GOR I), and
        ``2 / width`` is the weight in the formula of GOR IV.
    pseudocount : float, default=400
        Imagined observations of each pair that carry no pair information. They keep rare pairs from adding noise.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three; see `reduce_states`.
    init : {"pretrained"}, optional
        Take the shipped tables, which `fit` then leaves as they are.

    Attributes
    ----------
    classes_ : ndarray of shape (3,)
        H, E and L.
    prior_ : ndarray of shape (3,)
        The states' log-frequencies.
    information_ : ndarray of shape (width, 22, 3)
        In nats, by position, residue (20 amino acids, unknown, past the end) and state.
    pair_information_ : ndarray of shape (n_pairs, 22, 22, 3) or None
        The same for pairs of positions, in the order of ``numpy.triu_indices(width, 1)``.

    Examples
    --------
    >>> GORClassifier.pretrained().predict(["GSPEELLKKALELAKKG"])[0][4:13]
    'HHHHHHHHH'
    """

    def __init__(
        self,
        *,
        width: int = 17,
        position: int | None = None,
        pair_weight: float = 0.55,
        pseudocount: float = 400.0,
        reduction: str = "dssp",
        init: str | None = None,
    ) -> None:
        self.width = width
        self.position = position
        self.pair_weight = pair_weight
        self.pseudocount = pseudocount
        self.reduction = reduction
        self.init = init

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a predictor with the shipped tables, ready to predict."""
        return cls(init="pretrained", **parameters)._start()

    def _learns(self) -> bool:
        return not starts_pretrained(self, "width", "position", "pseudocount", "reduction")

    def _load(self) -> None:
        tables = shipped("secondary/gor")
        self.prior_, self.information_ = tables["prior"], tables["information"]
        self.pair_information_ = tables["pair_information"] if self.pair_weight else None

    def _columns(self, proteins: list[Protein]) -> np.ndarray:
        """Return the residue codes at each position (rows) of every window (columns)."""
        windows = self._encoder.slide([encode(protein.sequence) for protein in proteins], PAST_THE_END)
        return np.ascontiguousarray(windows[:].T, np.int16)

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        check_scalar(self.pseudocount, "pseudocount", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.pair_weight, "pair_weight", Real, min_val=0)
        states = np.concatenate(labels).astype(np.int16)
        columns, states = self._columns(proteins).compress(states >= 0, axis=1), states[states >= 0]

        def estimate(counts: np.ndarray, expected: np.ndarray, pseudocount: float) -> np.ndarray:
            """Return the states' log-probabilities, drawn towards `expected` where counts are few."""
            counts = counts + pseudocount * expected
            return np.log(counts / counts.sum(axis=0))

        # States come first in these tables, where sums over them are quick.
        prior = (np.bincount(states, minlength=3) + 1) / (len(states) + 3)
        with_state = columns + _N_CODES * states
        counts = np.stack([np.bincount(keys, minlength=3 * _N_CODES).reshape(3, -1) for keys in with_state], axis=1)
        counts[..., UNKNOWN] = 0
        single = estimate(counts, prior[:, None, None], _SINGLE_PSEUDOCOUNT) - np.log(prior)[:, None, None]
        self.prior_ = np.log(prior).astype(np.float32)
        self.information_ = np.moveaxis(single, 0, -1).astype(np.float32, order="C")
        self.pair_information_ = None
        if self.pair_weight and self.width > 1:
            m, n = np.triu_indices(self.width, 1)
            with_state *= _N_CODES
            keys = (with_state[first] + columns[second] for first, second in zip(m, n, strict=True))
            counts = np.stack([np.bincount(k, minlength=3 * _N_CODES**2).reshape(3, _N_CODES, -1) for k in keys], 1)
            counts[..., UNKNOWN] = counts[..., UNKNOWN, :] = 0
            independent = prior[:, None, None, None] * np.exp(single[:, m, :, None] + single[:, n, None, :])
            independent /= independent.sum(axis=0)
            excess = estimate(counts, independent, self.pseudocount) - np.log(independent)
            self.pair_information_ = np.moveaxis(excess, 0, -1).astype(np.float32, order="C")

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        has_profile = np.repeat([protein.profile is not None for protein in proteins], list(map(len, proteins)))
        information = np.empty((len(has_profile), 3), np.float32)
        if lone := [protein for protein in proteins if protein.profile is None]:
            information[~has_profile] = self._look_up(lone)
        if aligned := [protein for protein in proteins if protein.profile is not None]:
            information[has_profile] = self._average(aligned)
        return softmax(self.prior_ + information)

    def _look_up(self, proteins: list[Protein]) -> np.ndarray:
        """Return the information in each window of letters."""
        columns = self._columns(proteins)
        total = np.sum([table.take(codes, axis=0) for table, codes in zip(self.information_, columns, strict=True)], 0)
        if self.pair_information_ is not None:
            tables = self.pair_weight * self.pair_information_.reshape(-1, _N_CODES**2, 3)
            for table, m, n in zip(tables, *np.triu_indices(self.width, 1), strict=True):
                total += table.take(_N_CODES * columns[m] + columns[n], axis=0)
        return total

    def _average(self, proteins: list[Protein]) -> np.ndarray:
        """Return the information in each window, averaged over the profile."""
        units = [residue_units(protein, use_profile=True) for protein in proteins]
        average = self._expected(self._encoder.slide(units, UNITS[PAST_THE_END])[:])
        # Averaging draws every window towards a random one, which the prior would then outweigh. The more the
        # sequences differ, the further the average is stretched back.
        random = self._expected(np.tile(np.append(BACKGROUND, 0), (1, self.width)))
        identity = np.array([np.square(chain).sum() / chain.sum() if chain.any() else 1 for chain in units])
        stretch = np.repeat(identity**-_STRETCH, list(map(len, proteins)))
        return random + stretch[:, None] * (average - random)

    def _expected(self, windows: np.ndarray) -> np.ndarray:
        """Return the expected information of a sequence drawn from each window of frequencies."""
        known = np.flatnonzero(UNITS.any(axis=1))
        total = windows @ self.information_[:, known].reshape(-1, 3)
        if self.pair_information_ is not None:
            tables = self.pair_weight * self.pair_information_[:, known][:, :, known]
            firsts = np.triu_indices(self.width, 1)[0]
            for m in range(self.width - 1):
                _, here, later = np.split(windows, [m * len(known), (m + 1) * len(known)], axis=1)
                given_later = later @ tables[firsts == m].transpose(0, 2, 3, 1).reshape(later.shape[1], -1)
                total += np.einsum("rsa,ra->rs", given_later.reshape(len(here), 3, -1), here)
        return total
