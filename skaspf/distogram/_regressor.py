"""The estimator that predicts distance distributions from a language model."""

from collections import defaultdict
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from skaspf.core.distogram import Distogram, Summary
from skaspf.core.protein import Protein
from skaspf.core.samples import as_distance_map, as_proteins, as_targets, require_structures
from skaspf.core.saving import public
from skaspf.core.shipped import starts_pretrained
from skaspf.distogram._bins import EDGES
from skaspf.distogram._summary import summary_layers, summary_of
from skaspf.distogram._templates import Templates, find_templates
from skaspf.language import DEFAULT_BACKBONE, load_backbone, shipped_weights
from skaspf.language.windows import MAX_WINDOW
from skaspf.templates import Hit, Threader
from skaspf.templates._base import DistributionRegressor, Findings
from skaspf.templates._targets import as_template

if TYPE_CHECKING:
    from skaspf.distogram._inference import Predictor


@public("skaspf")
class DistogramRegressor(DistributionRegressor):
    """Distance maps from one sequence, by a small network on the ESM-2 language model. Needs the ``esm`` extra.

    The network gives a distribution over 48 bins of distance for every pair of residues. The map is its median,
    weighted towards short distances. `pretrained` is ready to predict; its `fit` keeps the weights and takes the
    structures as a library of templates.

    Parameters
    ----------
    backbone : str, default="facebook/esm2_t30_150M_UR50D"
        An ESM-2 model, by its name on the Hugging Face Hub or as a folder. It is neither trained nor saved.
    init : {"pretrained"} or None, default=None
        Start from the shipped weights, which need the default backbone, or from nothing.
    max_epochs : int, default=10
        Passes over the training chains. With 0, `fit` only takes the library.
    learning_rate : float, optional
        By default 0.003 from nothing, and 0.0003 from the shipped weights.
    batch_size : int, default=2
        Chains in a training step. Those of more than 256 residues are cropped at random.
    n_templates : int, default=6
        How many templates from the library the network sees for each part of a query; 0 for none. They are found by
        ``Threader("embedding")``, which works with the default backbone only, so other sizes use none.
    contact_threshold : float, default=0.35
        The map is under 8 Å exactly where the probability of that is above this. At 0.5 it holds far fewer
        contacts than the true map does.
    cache : bool or str, default=True
        Where the library's embeddings are kept on disk, as in `skaspf.templates.Threader`.
    device : str, optional
        Where to compute, such as ``"cpu"``. By default on a GPU if there is one.
    random_state : int, RandomState or None, default=0
        Seeds training. Prediction has no randomness.

    Attributes
    ----------
    weights_ : dict of ndarray
    library_ : list of Protein
        The chains of `fit`.
    threader_ : Threader or None
        Searches them, unless no templates are used.

    Notes
    -----
    A chain of more than 1,022 residues is predicted in overlapping windows. Pairs that share no window get a distance
    that is far, and an expected error that says how little is known. Its distogram is float16.

    Examples
    --------
    >>> model = DistogramRegressor.pretrained()
    >>> protein_g = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"
    >>> model.predict([protein_g])[0].shape
    (56, 56)
    """

    def __init__(
        self,
        *,
        backbone: str = DEFAULT_BACKBONE,
        init: str | None = None,
        max_epochs: int = 10,
        learning_rate: float | None = None,
        batch_size: int = 2,
        n_templates: int = 6,
        contact_threshold: float = 0.35,
        cache: bool | str = True,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.backbone = backbone
        self.init = init
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_templates = n_templates
        self.contact_threshold = contact_threshold
        self.cache = cache
        self.device = device
        self.random_state = random_state

    @classmethod
    def pretrained(cls, **parameters: Any) -> Self:
        """Return a regressor with the shipped weights, ready to predict: ``init="pretrained", max_epochs=0``."""
        model = cls(init="pretrained", max_epochs=0, **parameters)
        model.weights_, model.library_, model.threader_ = shipped_weights("distogram"), [], None
        return model

    def _check_parameters(self) -> None:
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0 if starts_pretrained(self) else 1)
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        check_scalar(self.n_templates, "n_templates", Integral, min_val=0)
        check_scalar(
            self.contact_threshold, "contact_threshold", Real, min_val=0, max_val=1, include_boundaries="neither"
        )

    def _threader(self) -> Threader:
        return Threader("embedding", backbone=self.backbone, device=self.device, cache=self.cache)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train for `max_epochs`, and keep the chains as a library of templates.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins with structures; or sequences, if `y` is given.
        y : array-like of shape (n_proteins,), optional
            A structure or an L × L map for each, NaN where unknown. A template needs every distance among its seen
            residues; for sparser maps set ``n_templates=0``.
        """
        self._check_parameters()
        proteins = as_proteins(X)
        targets = proteins if y is None else as_targets(y, proteins)
        require_structures(targets)
        weights, threader = shipped_weights("distogram") if self.init else None, None
        if self.n_templates and (self.init or load_backbone(self.backbone, self.device).has_shipped_shape):
            library = proteins if y is None else list(map(as_template, proteins, targets))
            threader = self._threader().fit(library)
        if weights is None or self.max_epochs:
            weights = self._train(proteins, targets, weights, threader)
        self._forget_derived()
        self.weights_, self.threader_ = weights, threader
        self.library_ = threader.library_ if threader else proteins
        return self

    def _train(
        self, proteins: list[Protein], targets: list[Any], weights: dict | None, threader: Threader | None
    ) -> dict[str, np.ndarray]:
        backbone = load_backbone(self.backbone, self.device)
        from skaspf.distogram._training import Example, train

        examples, copies = [], defaultdict(list)
        for protein in proteins:
            copies[protein.sequence].append(protein.id)
        for protein, target in zip(proteins, targets, strict=True):
            templates = None
            if threader:  # half the time a chain comes alone, and half with templates other than itself and its copies
                hits = find_templates(threader, protein, self.n_templates, copies[protein.sequence])
                templates = Templates.aligned(threader, hits)
            distances = None if target is protein else as_distance_map(target, protein)
            examples.append(Example(protein, distances, (None, templates)))
        return train(
            backbone,
            examples,
            weights,
            epochs=self.max_epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
        )

    @cached_property
    def _predictor(self) -> "Predictor":
        self._check_parameters()
        backbone, threader = load_backbone(self.backbone, self.device), self.threader_ if self.n_templates else None
        from skaspf.distogram._inference import Predictor

        if threader and threader.get_params() != self._threader().get_params():  # moved to another device, say
            threader = self._threader().fit(threader.library_)
        return Predictor(backbone, self.weights_, threader)

    def _find_hits(self, query: Protein, exclude: frozenset[str]) -> list[Hit]:
        threader = self._predictor.threader
        return find_templates(threader, query, self.n_templates, exclude) if threader else []

    def _summarize(self, findings: Findings, cutoff: float) -> Summary:
        return summary_of(
            self._predictor.view(findings, lambda part: summary_layers(part, self.contact_threshold, cutoff))
        )

    def _distogram(self, findings: Findings) -> Distogram:
        dtype = np.float16 if len(findings.query) > MAX_WINDOW else np.float32
        return Distogram(self._predictor.view(findings, lambda part: part.probabilities.astype(dtype)), EDGES.copy())
