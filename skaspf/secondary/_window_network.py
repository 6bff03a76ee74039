"""One network on a window of letters, after Qian and Sejnowski, and Holley and Karplus."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.shipped import shipped, starts_pretrained
from skaspf.core.states import in_long_runs
from skaspf.preprocessing._window import PAST_THE_END, UNITS, Windows
from skaspf.secondary._base import HELIX, LOOP, STRAND, WindowClassifier
from skaspf.secondary._network import forward, named_layers, train
from skaspf.secondary._similarity import residue_vectors

_MIN_HELIX, _MIN_STRAND = 4, 2


@public("skaspf.secondary")
class WindowNetworkClassifier(WindowClassifier):
    """Predict states with a network that sees 17 × 21 units of one sequence.

    A helix is four or more residues in a row whose helix output beats the strand output and `threshold`. A strand
    is two or more likewise. The rest is loop.

    Parameters
    ----------
    width : int, default=17
        Residues in the window.
    position : int, optional
        Where the predicted residue stands in the window, from 0. The middle by default.
    hidden_layer_sizes : tuple of int, default=(256, 64)
        Units in each hidden layer.
    threshold : float, default=0.4
        The probability that a helix or strand must beat. It can be changed after `fit`.
    alpha : float, default=50
        The L2 penalty, weighed against the loss summed over all residues.
    dropout : float, default=0.05
        The share of letters hidden at random in training.
    max_epochs : int, default=10
        Passes over the training residues.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three; see `reduce_states`.
    init : {"pretrained"}, optional
        Start from the shipped weights. With ``max_epochs=0``, `fit` leaves them as they are.
    random_state : int, RandomState or None, default=0
        Seeds the first weights and the order of training.

    Attributes
    ----------
    classes_ : ndarray of shape (3,)
        H, E and L.
    layers_ : list of ndarray
        Each layer's weights, with its biases as the last row.

    Examples
    --------
    >>> WindowNetworkClassifier.pretrained().predict(["GSPEELLKKALELAKKG"])[0][4:13]
    'HHHHHHHHH'
    """

    def __init__(
        self,
        *,
        width: int = 17,
        position: int | None = None,
        hidden_layer_sizes: tuple[int, ...] = (256, 64),
        threshold: float = 0.4,
        alpha: float = 50.0,
        dropout: float = 0.05,
        max_epochs: int = 10,
        reduction: str = "dssp",
        init: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.width = width
        self.position = position
        self.hidden_layer_sizes = hidden_layer_sizes
        self.threshold = threshold
        self.alpha = alpha
        self.dropout = dropout
        self.max_epochs = max_epochs
        self.reduction = reduction
        self.init = init
        self.random_state = random_state

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a predictor with the shipped weights, ready to predict."""
        return cls(init="pretrained", max_epochs=0, **parameters)._start()

    def _learns(self) -> bool:
        fixed = ("width", "position", "hidden_layer_sizes", *(() if self.max_epochs else ("reduction",)))
        return not starts_pretrained(self, *fixed) or self.max_epochs != 0

    def _load(self) -> None:
        self.layers_ = named_layers(shipped("secondary/window_network"), "layer")

    def _windows(self, proteins: list[Protein]) -> Windows:
        return self._encoder.slide([encode(protein.sequence) for protein in proteins], PAST_THE_END)

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        if self.init:
            self._load()
        check_scalar(self.dropout, "dropout", Real, min_val=0, max_val=1, include_boundaries="left")
        windows, random = self._windows(proteins), check_random_state(self.random_state)
        # A new network learns on inputs in which similar amino acids are alike, so each teaches it about the others.
        basis = np.eye(UNITS.shape[1], dtype=np.float32) if self.init else _similarity_basis()

        def table(rows: np.ndarray) -> np.ndarray:
            codes = windows[rows]
            codes[random.random_sample(codes.shape) < self.dropout] = UNKNOWN
            return _inputs(codes, UNITS @ basis)

        first, *rest = train(
            table,
            np.concatenate(labels),
            hidden=self.hidden_layer_sizes,
            alpha=self.alpha,
            max_epochs=self.max_epochs,
            random=random,
            start=self.layers_ if self.init else None,
        )
        on_units = basis @ first[:-1].reshape(self.width, basis.shape[1], -1)
        self.layers_ = [np.vstack([*on_units, first[-1]]), *rest]

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        return forward(self.layers_, _inputs(self._windows(proteins)[:], UNITS))

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        helix, strand, _ = probabilities.T
        states = np.full(len(probabilities), LOOP)
        states[in_long_runs(helix > np.maximum(strand, self.threshold), _MIN_HELIX)] = HELIX
        states[in_long_runs(strand > np.maximum(helix, self.threshold), _MIN_STRAND)] = STRAND
        return states


def _inputs(codes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors.take(codes, axis=0).reshape(len(codes), -1)


def _similarity_basis() -> np.ndarray:
    """Return a vector of about unit length for each of the 21 units."""
    vectors = residue_vectors("BLOSUM62")[[*range(UNKNOWN), PAST_THE_END]]
    vectors *= np.sqrt(np.linalg.norm(vectors, axis=0))  # stress the main axes, such as hydrophobicity
    vectors /= np.sqrt(np.square(vectors[:UNKNOWN]).sum(axis=1).mean())
    vectors[-1] /= np.linalg.norm(vectors[-1])
    return vectors
