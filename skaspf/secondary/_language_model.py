"""Secondary structure from a protein language model."""

from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.shipped import starts_pretrained
from skaspf.core.states import EIGHT_STATES, reduce_states, state_alphabet
from skaspf.language import DEFAULT_BACKBONE, load_backbone, shipped_weights
from skaspf.secondary._base import StateClassifier

if TYPE_CHECKING:
    from skaspf.language.residues import ResidueNetwork


@public("skaspf.secondary")
class LanguageModelClassifier(StateClassifier):
    """A small network on the ESM-2 language model, which needs only the sequence, and the ``esm`` extra.

    The network always gives eight states, whose probabilities a reduction adds up. A chain's map from
    `skaspf.DistogramRegressor` and its states, asked for in turn, share one pass of the language model.

    Parameters
    ----------
    reduction : {"dssp", "stride", "define", "jpred"} or None, default="dssp"
        How eight states become three. None keeps DSSP's eight.
    backbone : str, default="facebook/esm2_t30_150M_UR50D"
        An ESM-2 model, by its name on the Hugging Face Hub or as a folder. It is neither trained nor saved.
    init : {"pretrained"} or None, default=None
        Start from the shipped weights, which need the default backbone, or from nothing.
    max_epochs : int, default=8
        Passes over the training chains, whose features take 18 KB a residue. With 0, `fit` learns nothing.
    learning_rate : float, optional
        By default 0.003 from nothing, and 0.0003 from the shipped weights.
    device : str, optional
        Where to compute, such as ``"cpu"``. By default on a GPU if there is one.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    classes_ : ndarray of str
    weights_ : dict of ndarray

    Examples
    --------
    >>> LanguageModelClassifier.pretrained().predict(["MSEELKKLLEEAKRLLEEG"])[0][4:16]
    'HHHHHHHHHHHH'
    """

    _predicts_eight_states = True

    def __init__(
        self,
        *,
        reduction: str | None = "dssp",
        backbone: str = DEFAULT_BACKBONE,
        init: str | None = None,
        max_epochs: int = 8,
        learning_rate: float | None = None,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.reduction = reduction
        self.backbone = backbone
        self.init = init
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a classifier with the shipped weights, ready to predict: ``init="pretrained", max_epochs=0``."""
        return cls(init="pretrained", max_epochs=0, **parameters)._start()

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. A new `reduction` or `device` takes effect without a new `fit`."""
        super().set_params(**parameters)
        if hasattr(self, "classes_"):
            self.classes_ = np.array(list(state_alphabet(self.reduction)))
        return self

    def _learns(self) -> bool:
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0 if starts_pretrained(self) else 1)
        return self.max_epochs > 0

    def _load(self) -> None:
        self.weights_ = shipped_weights("secondary")

    @cached_property
    def _network(self) -> "ResidueNetwork":
        shape = load_backbone(self.backbone, self.device).shape
        from skaspf.language.states import state_network
        from skaspf.language.training import with_weights

        return with_weights(state_network(shape), self.weights_)

    @property
    def _membership(self) -> np.ndarray:
        """Which of `classes_` each of the eight states belongs to."""
        return np.array(list(reduce_states(EIGHT_STATES, self.reduction)))[:, None] == self.classes_

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        backbone = load_backbone(self.backbone, self.device)
        from skaspf.language.residues import read_residues
        from skaspf.language.states import state_network, train_states
        from skaspf.language.training import default_rate, seeded, weights_of, with_weights

        chains = [read_residues(backbone, protein.sequence) for protein in proteins]
        allowed = np.vstack([self._membership.T, np.ones(len(EIGHT_STATES), bool)])  # an unknown state allows all
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        with seeded(seed):
            network = state_network(backbone.shape)
            if self.init:
                with_weights(network, shipped_weights("secondary"))
            train_states(
                network.to(backbone.device),
                backbone,
                chains,
                [backbone.tensor(allowed[states]) for states in labels],
                epochs=self.max_epochs,
                learning_rate=default_rate(self.learning_rate, fine_tuning=bool(self.init)),
                rng=np.random.default_rng(seed),
            )
        self.weights_ = weights_of(network)

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        backbone = load_backbone(self.backbone, self.device)
        from skaspf.language.states import state_probabilities

        network = self._network.to(backbone.device)
        return np.vstack([state_probabilities(network, backbone, p.sequence) for p in proteins]) @ self._membership
