"""Two levels of networks on a profile, and a jury of them, after Rost and Sander (1993)."""

from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import check_random_state, check_scalar

from skaspf.alignment import substitution_matrix
from skaspf.core.alphabet import UNKNOWN
from skaspf.core.protein import Protein
from skaspf.core.samples import object_array
from skaspf.core.saving import public
from skaspf.core.shipped import shipped, starts_pretrained
from skaspf.io._profiles import BACKGROUND
from skaspf.preprocessing._window import PAST_THE_END, UNITS, WindowEncoder, Windows, residue_units
from skaspf.secondary._base import WindowClassifier, by_chain
from skaspf.secondary._network import Layers, Table, forward, named_layers, train

_PSEUDOCOUNTS = 0.7  # the share of a column that is handed to similar amino acids
_STRETCHES = (41, 151)
_SECOND_HIDDEN = (32,)
_SECOND_ALPHA = 5.0


@public("skaspf.secondary")
class PHDClassifier(WindowClassifier):
    """Predict states from a profile with a jury of two-level networks.

    The first level maps a window of profile columns to three outputs, the second maps a window of those outputs to
    three more, and the jury averages its pairs. A chain brings its profile as `Protein.profile`, from
    `skaspf.io.read_profile` or `ProfileSearch`. One without is taken as an alignment of one sequence.

    Parameters
    ----------
    width : int, default=13
        Profile columns in the first level's window.
    position : int, optional
        Where the predicted residue stands in that window, from 0. The middle by default.
    second_width : int, default=17
        Outputs in the second level's window, which is centred.
    n_networks : int, default=5
        Pairs of networks in the jury.
    hidden_layer_sizes : tuple of int, default=(128, 48)
        Units in each hidden layer of the first level.
    alpha : float, default=30
        The first level's L2 penalty, weighed against the loss summed over all residues.
    max_epochs : int, default=8
        Passes over the training residues.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three; see `reduce_states`.
    init : {"pretrained"}, optional
        Start from the shipped weights. With ``max_epochs=0``, `fit` leaves them as they are.
    random_state : int, RandomState or None, default=0
        Seeds the first weights and the order of training.
    n_jobs : int, optional
        Pairs trained at once.

    Attributes
    ----------
    classes_ : ndarray of shape (3,)
        H, E and L.
    jury_ : list of (list of ndarray, list of ndarray)
        The layers of each pair's first and second network.

    Examples
    --------
    >>> PHDClassifier.pretrained().predict(["GSPEELLKKALELAKKG"])[0][4:13]
    'HHHHHHHHH'
    """

    def __init__(
        self,
        *,
        width: int = 13,
        position: int | None = None,
        second_width: int = 17,
        n_networks: int = 5,
        hidden_layer_sizes: tuple[int, ...] = (128, 48),
        alpha: float = 30.0,
        max_epochs: int = 8,
        reduction: str = "dssp",
        init: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.width = width
        self.position = position
        self.second_width = second_width
        self.n_networks = n_networks
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.max_epochs = max_epochs
        self.reduction = reduction
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a predictor with the shipped weights, ready to predict."""
        return cls(init="pretrained", max_epochs=0, **parameters)._start()

    def predict_reliability(self, X: Any) -> np.ndarray:
        """Return an object array with each chain's `reliability_index`, from 0 to 9 for each residue."""
        return object_array(map(reliability_index, self._chain_probabilities(X)))

    def _learns(self) -> bool:
        fixed = ("width", "position", "second_width", "n_networks", "hidden_layer_sizes")
        return not starts_pretrained(self, *fixed, *(() if self.max_epochs else ("reduction",))) or self.max_epochs != 0

    def _load(self) -> None:
        arrays = shipped("secondary/phd")
        self.jury_ = [
            (named_layers(arrays, f"pair{k}_first"), named_layers(arrays, f"pair{k}_second"))
            for k in range(self.n_networks)
        ]

    def _first_windows(self, proteins: list[Protein]) -> Windows:
        return self._encoder.slide([_log_odds(protein) for protein in proteins], UNITS[PAST_THE_END])

    def _second_table(self, outputs: np.ndarray, proteins: list[Protein]) -> Table:
        """Return the second level's input: a window of outputs, and their means over longer stretches."""
        from scipy.ndimage import uniform_filter1d

        chains = by_chain(outputs, proteins)
        windows = WindowEncoder(width=self.second_width).slide(chains, 0)
        means = np.hstack([np.vstack([uniform_filter1d(c, size, axis=0) for c in chains]) for size in _STRETCHES])
        means = 4 * (means - 1 / 3)  # as spread out as the outputs themselves
        return lambda rows: np.hstack([windows[rows], means[rows]])

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        check_scalar(self.n_networks, "n_networks", Integral, min_val=1)
        check_scalar(self.second_width, "second_width", Integral, min_val=1)
        if self.init:
            self._load()
        starts = self.jury_ if self.init else [(None, None)] * self.n_networks
        seeds = check_random_state(self.random_state).randint(2**31, size=self.n_networks)
        windows, states = self._first_windows(proteins), np.concatenate(labels)
        self.jury_ = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._train_pair)(proteins, windows, states, np.random.RandomState(seed), *start)
            for seed, start in zip(seeds, starts, strict=True)
        )

    def _train_pair(
        self,
        proteins: list[Protein],
        windows: Windows,
        states: np.ndarray,
        random: np.random.RandomState,
        first: Layers | None,
        second: Layers | None,
    ) -> tuple[Layers, Layers]:
        def level(table: Table, hidden: tuple[int, ...], alpha: float, start: Layers | None) -> Layers:
            return train(
                table,
                states,
                hidden=hidden,
                alpha=alpha,
                max_epochs=self.max_epochs,
                random=random,
                start=start,
            )

        first = level(windows.__getitem__, self.hidden_layer_sizes, self.alpha, first)
        outputs = np.concatenate([forward(first, windows[k : k + 8192]) for k in range(0, len(windows), 8192)])
        return first, level(self._second_table(outputs, proteins), _SECOND_HIDDEN, _SECOND_ALPHA, second)

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        table = self._first_windows(proteins)[:]
        votes = [
            forward(second, self._second_table(forward(first, table), proteins)(slice(None)))
            for first, second in self.jury_
        ]
        return np.mean(votes, axis=0)


def reliability_index(probabilities: np.ndarray) -> np.ndarray:
    """Return the margin of each residue's likeliest state over the next, in whole tenths from 0 to 9.

    >>> reliability_index(np.array([[0.96, 0.01, 0.03], [0.4, 0.25, 0.35]])).tolist()
    [9, 0]
    """
    ranked = np.sort(probabilities, axis=1)
    return (10 * (ranked[:, -1] - ranked[:, -2])).clip(max=9).astype(np.int8)


@cache
def _substitution_odds() -> np.ndarray:
    return np.exp2(substitution_matrix()[:UNKNOWN, :UNKNOWN] / 2)


def _log_odds(protein: Protein) -> np.ndarray:
    """Return L × 21 units, on a scale that makes shallow and deep alignments look alike. Unknown columns are zero."""
    units = residue_units(protein, use_profile=True)
    frequencies = units[:, :UNKNOWN]
    odds = (1 - _PSEUDOCOUNTS) * frequencies / BACKGROUND + _PSEUDOCOUNTS * frequencies @ _substitution_odds()
    np.log(odds, out=frequencies, where=odds > 0)
    frequencies *= 0.3
    return units
