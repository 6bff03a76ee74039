"""The estimator that predicts distance distributions from a language model."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from skaspf.core.contacts import CUTOFF
from skaspf.core.distogram import Distogram, Summary
from skaspf.core.limits import MAX_DISTOGRAM
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.protein import Protein
from skaspf.core.samples import as_distance_map, as_proteins, as_targets, object_array
from skaspf.core.saving import public
from skaspf.core.shipped import starts_pretrained
from skaspf.distogram._bins import EDGES
from skaspf.distogram._templates import Templates, find_templates
from skaspf.language import DEFAULT_BACKBONE, require_esm_extra, shipped_weights
from skaspf.language.windows import MAX_WINDOW
from skaspf.templates import Threader
from skaspf.templates._targets import as_template
from skaspf.templates._threader import excluded_ids

if TYPE_CHECKING:
    from skaspf.distogram._predictor import Predictor
    from skaspf.language.backbone import Backbone


@public("skaspf")
class DistogramRegressor(MapRegressor):
    """Distance maps from one sequence, by a small network on the ESM-2 language model. Needs the ``esm`` extra.

    The network gives a distribution over distance for every pair of residues. The map is its median.
    `pretrained` is ready to predict; its `fit` keeps the weights and takes the structures as a library of templates.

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
        The map is under 8 Å exactly where the probability of that is above this. At 0.5 it is the plain median,
        which holds fewer contacts than the true map does.
    cache : bool or str, default=True
        Where the library's embeddings are kept on disk, as in `skaspf.templates.Threader`.
    device : str, optional
        Where to compute, such as ``"cpu"``. By default on a GPU if there is one.
    random_state : int, RandomState or None, default=0
        Seeds training. Prediction has no randomness.

    Attributes
    ----------
    weights_ : dict of ndarray
    threader_ : Threader or None
        Holds the library, if there is one.

    Notes
    -----
    A chain of more than 1,022 residues is predicted in overlapping windows. Pairs that share no window get a distance
    that is far, and an expected error that says how little is known.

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
        model.weights_, model.threader_ = shipped_weights("distogram"), None
        return model

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. Those that only prediction reads, such as `device`, take effect without a new `fit`."""
        self._forget_derived()
        return super().set_params(**parameters)

    def _check_parameters(self) -> None:
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0 if starts_pretrained(self) else 1)
        check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        check_scalar(self.n_templates, "n_templates", Integral, min_val=0)
        check_scalar(
            self.contact_threshold, "contact_threshold", Real, min_val=0, max_val=1, include_boundaries="neither"
        )

    @property
    def _backbone(self) -> "Backbone":
        require_esm_extra()
        from skaspf.language.backbone import load_backbone

        return load_backbone(self.backbone, self.device)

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
        if lacking := next((t for t in targets if isinstance(t, Protein) and not t.observed.any()), None):
            raise ValueError(f"{lacking.id} has no structure; read it with read_protein, or give its map in y")
        weights, threader = shipped_weights("distogram") if self.init else None, None
        if self.n_templates and (self.init or self._backbone.has_shipped_shape):
            library = proteins if y is None else list(map(as_template, proteins, targets))
            threader = self._threader().fit(library)
        if weights is None or self.max_epochs:
            weights = self._train(proteins, targets, weights, threader)
        self._forget_derived()
        self.weights_, self.threader_ = weights, threader
        return self

    def _train(
        self, proteins: list[Protein], targets: list[Any], weights: dict | None, threader: Threader | None
    ) -> dict[str, np.ndarray]:
        backbone = self._backbone
        from skaspf.distogram._training import Example, train

        examples = []
        for protein, target in zip(proteins, targets, strict=True):
            templates = None
            if threader:  # half the time a chain comes alone, and half with templates other than itself and its copies
                copies = [other.id for other in proteins if other.sequence == protein.sequence]
                templates = Templates.aligned(threader, find_templates(threader, protein, self.n_templates, copies))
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
        backbone, threader = self._backbone, self.threader_ if self.n_templates else None
        from skaspf.distogram._predictor import Predictor

        if threader and threader.get_params() != self._threader().get_params():  # moved to another device, say
            threader = self._threader().fit(threader.library_)
        return Predictor(backbone, self.weights_, threader, self.n_templates, self.contact_threshold)

    def _queries(self, X: Any, exclude: Iterable[str], **limit: int) -> list[tuple[Protein, frozenset[str]]]:
        check_is_fitted(self)
        ids = frozenset(excluded_ids(exclude))
        return [(protein, ids) for protein in as_proteins(X, **limit)]

    def _summaries(self, X: Any, exclude: Iterable[str]) -> Iterator[Summary]:
        return (self._predictor.summary(*query) for query in self._queries(X, exclude))

    def predict(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L distance maps, in Å.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins, sequences or Biopython records. Only their sequences are used.
        exclude : iterable of str, optional
            The ids of templates not to use. The other ``predict`` methods take this too.
        """
        return object_array(summary.distances.copy() for summary in self._summaries(X, exclude))

    def predict_contacts(self, X: Any, cutoff: float = CUTOFF, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L calibrated probabilities of a distance under `cutoff` Å."""
        if cutoff == CUTOFF:
            return object_array(summary.contacts.copy() for summary in self._summaries(X, exclude))
        queries = self._queries(X, exclude)
        return object_array(self._predictor.view(*query, lambda part: part.contacts(cutoff)) for query in queries)

    def predict_error(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of the L × L expected absolute errors of `predict`, in Å."""
        return object_array(summary.errors.copy() for summary in self._summaries(X, exclude))

    def predict_confidence(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return the expected lDDT of each map, from 0 to 1."""
        return np.array([summary.confidence for summary in self._summaries(X, exclude)])

    def predict_distogram(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with a `skaspf.Distogram` of 48 bins for each chain; float16 past 1,022 residues."""

        def whole(protein: Protein, ids: frozenset[str]) -> Distogram:
            dtype = np.float16 if len(protein) > MAX_WINDOW else np.float32
            return Distogram(
                self._predictor.view(protein, ids, lambda part: part.probabilities.astype(dtype)), EDGES.copy()
            )

        return object_array(whole(*query) for query in self._queries(X, exclude, limit=MAX_DISTOGRAM))

    def predict_templates(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with the list of hits that the network saw for each chain, best first."""
        return object_array(list(self._predictor.hits(*query)) for query in self._queries(X, exclude))
