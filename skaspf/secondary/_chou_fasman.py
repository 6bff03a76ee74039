"""The rules of Chou and Fasman (1978)."""

from functools import cache
from typing import Any, Self

import numpy as np

from skaspf.core.alphabet import AMINO_ACIDS, UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.shipped import starts_pretrained
from skaspf.core.states import encode_states, runs
from skaspf.preprocessing._window import PAST_THE_END, Windows
from skaspf.secondary._base import HELIX, LOOP, STRAND, StateClassifier, as_chains, target_states

_NEUTRAL = 100
_MIN_TURN_PRODUCT = 0.000075
_PSEUDOCOUNT = 10
_PROPENSITIES = ("CHOP780201", "CHOP780202", "CHOP780203")
_TURN_FREQUENCIES = ("CHOP780212", "CHOP780213", "CHOP780214", "CHOP780215")


@public("skaspf.secondary")
class ChouFasmanClassifier(StateClassifier):
    """Predict states by Chou and Fasman's rules: helices and strands start and grow, compete, and yield to turns.

    The rules give no probabilities.

    Parameters
    ----------
    init : {"pretrained"} or None, default="pretrained"
        Take the propensities of 1978 from AAindex, which `fit` then leaves as they are, or count them in `fit`.
        Turns are counted around pairs of residues in DSSP's state T. Three-state labels have none, so with those the
        turn tables stay as published.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three; see `reduce_states`.

    Attributes
    ----------
    classes_ : ndarray of shape (3,)
        H, E and L.
    propensities_ : ndarray of shape (3, 20)
        P(H), P(E) and P(turn), as whole numbers with 100 as neutral, in the order ``ACDEFGHIKLMNPQRSTVWY``.
    turn_frequencies_ : ndarray of shape (4, 20)
        How often each amino acid stands at each place of a turn.

    Examples
    --------
    >>> ChouFasmanClassifier.pretrained().predict(["AEELAKKAEEMNPDGSVTVYVTVI"])[0]
    'HHHHHHHHHHHLLLLLLEEEEEEE'
    """

    _has_probabilities = False

    def __init__(self, *, init: str | None = "pretrained", reduction: str = "dssp") -> None:
        self.init = init
        self.reduction = reduction

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a predictor with the published tables, ready to predict."""
        return cls(init="pretrained", **parameters)._start()

    def _learns(self) -> bool:
        return not starts_pretrained(self)

    def _load(self) -> None:
        self.propensities_ = _whole_percent(_published(_PROPENSITIES))
        self.turn_frequencies_ = _published(_TURN_FREQUENCIES).copy()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take or count the tables. `X` and `y` are as for `GORClassifier.fit`."""
        proteins = as_chains(X)
        super().fit(proteins, y)
        if self._learns():
            self._count_turns(proteins, target_states(proteins, y, None))
        return self

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        self._load()
        states = np.concatenate(labels)
        codes = encode("".join(protein.sequence for protein in proteins))[states >= 0]
        for state in HELIX, STRAND:
            self.propensities_[state] = _whole_percent(_enrichment(codes, states[states >= 0] == state))

    def _count_turns(self, proteins: list[Protein], eight_states: np.ndarray) -> None:
        codes = Windows([encode(protein.sequence) for protein in proteins], PAST_THE_END, 4, 0)[:]
        states = Windows([encode_states(states, "THGIEBS-") for states in eight_states], -1, 4, 0)[:]
        known = (states >= 0).all(axis=1)
        if (is_turn := (states[known, 1:3] == 0).all(axis=1)).any():
            enrichment = np.array([_enrichment(place, is_turn) for place in codes[known].T])
            self.propensities_[2] = _whole_percent(enrichment.mean(axis=0))
            # The rule's threshold suits the published share of turns, which are defined more widely than DSSP's.
            self.turn_frequencies_ = enrichment * self.turn_frequencies_.mean()

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        # The chains lie end to end with one position between them, and no rule reaches across it.
        windows = Windows([encode(protein.sequence) for protein in proteins], PAST_THE_END, 2, 0)
        codes, outside = windows.track, windows.track == PAST_THE_END
        helix, strand, turn = np.pad(self.propensities_, ((0, 0), (0, 2)), constant_values=_NEUTRAL)[:, codes]

        start, stop = _grow(_sums(helix > _NEUTRAL, 6) >= 4, 6, _sums(helix < _NEUTRAL, 4) == 4, outside)
        stands = _between(helix - strand, start, stop) > 0  # a nucleus alone is longer than five
        is_helix = _covered(start[stands], stop[stands], len(codes))

        start, stop = _grow(_sums(strand > _NEUTRAL, 5) >= 3, 5, _sums(strand, 4) < 4 * _NEUTRAL, outside)
        stands = (_between(strand - _NEUTRAL, start, stop) > 0) & (_between(strand - helix, start, stop) > 0)
        is_strand = _covered(start[stands], stop[stands], len(codes))

        start, stop = runs(is_helix & is_strand)
        helix_wins = np.repeat(_between(helix - strand, start, stop) > 0, stop - start)
        states = np.select([is_helix & (helix_wins | ~is_strand), is_strand], [HELIX, STRAND], LOOP)

        frequencies = np.pad(self.turn_frequencies_, ((0, 0), (0, 2)))
        product = np.prod([np.roll(frequencies[k, codes], -k) for k in range(4)], axis=0)
        rivals = np.maximum(_sums(helix, 4), _sums(strand, 4)).clip(min=4 * _NEUTRAL)
        start = np.flatnonzero((product > _MIN_TURN_PRODUCT) & (_sums(turn, 4) > rivals))
        states[_covered(start, start + 4, len(codes))] = LOOP
        return np.eye(3)[states[windows.starts]]


@cache
def _published(accessions: tuple[str, ...]) -> np.ndarray:
    from aaindex import aaindex1

    return np.array([[aaindex1[accession]["values"][letter] for letter in AMINO_ACIDS] for accession in accessions])


def _whole_percent(ratios: np.ndarray) -> np.ndarray:
    return np.rint(_NEUTRAL * ratios).astype(np.int64)


def _enrichment(codes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return how much more often than average each amino acid is chosen."""
    found, expected = (np.bincount(these, minlength=UNKNOWN)[:UNKNOWN] for these in (codes[chosen], codes))
    return (found + _PSEUDOCOUNT) / (expected * chosen.mean() + _PSEUDOCOUNT)


def _between(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return the sum of the values in each range."""
    totals = np.append(0, np.cumsum(values))
    return totals[stop.clip(max=len(values))] - totals[start]


def _sums(values: np.ndarray, width: int) -> np.ndarray:
    """Return the sum of `width` values from each position on."""
    start = np.arange(len(values))
    return _between(values, start, start + width)


def _covered(start: np.ndarray, stop: np.ndarray, length: int) -> np.ndarray:
    """Return a mask of the positions in any of the ranges."""
    return np.cumsum(np.bincount(start, minlength=length) - np.bincount(stop, minlength=length)) > 0


def _grow(nucleus: np.ndarray, width: int, breaker: np.ndarray, outside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the range of each nucleus, once it has grown both ways for as long as its outer four are no breaker.

    `nucleus` and `breaker` mark where such stretches, of `width` and of four, begin.
    """
    start = np.flatnonzero(nucleus & (_sums(outside, width) == 0))
    left = np.append(-1, np.flatnonzero(outside | breaker))
    right = np.flatnonzero(outside | np.roll(breaker, 3))
    return left[np.searchsorted(left, start) - 1] + 1, right[np.searchsorted(right, start + width)]
