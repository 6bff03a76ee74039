"""The estimator behind every threading method."""

import warnings
from collections.abc import Iterable
from copy import copy
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_scalar

from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_protein, as_proteins, require_structures
from skaspf.core.saving import public
from skaspf.core.shipped import shipped, starts_pretrained
from skaspf.io._files import split_name
from skaspf.language import DEFAULT_BACKBONE
from skaspf.templates._columns import CORE_GAP_FACTOR, GAP_EXTEND, GAP_OPEN
from skaspf.templates._contacts import ContactSearch
from skaspf.templates._counts import environment_scores
from skaspf.templates._embedding import EmbeddingSearch
from skaspf.templates._hit import Hit
from skaspf.templates._potential import KnowledgePotential
from skaspf.templates._profile import SEQUENCE_WEIGHT, EnvironmentSearch, ProfileScoring
from skaspf.templates._search import Search
from skaspf.templates._sequence import SequenceSearch
from skaspf.templates._significance import pvalue
from skaspf.templates._tree import TreeSearch

METHODS: dict[str, type[Search]] = {
    "sequence": SequenceSearch,
    "profile": EnvironmentSearch,
    "contacts": ContactSearch,
    "tree": TreeSearch,
    "embedding": EmbeddingSearch,
}
MAX_LIBRARY = 50_000_000
"""The most residues in a library, which then takes about 23 GB."""


def excluded_ids(exclude: Iterable[str | Protein] | str | Protein) -> set[str]:
    """Return the ids of one or several templates, given as ids or as proteins."""
    names = [exclude] if isinstance(exclude, str | Protein) else exclude
    ids = {name.id if isinstance(name, Protein) else name for name in names}
    if not all(isinstance(name, str) for name in ids):
        raise TypeError("exclude takes the ids of templates, or the proteins themselves, not their positions")
    return ids


@public("skaspf.templates")
class Threader(ProteinEstimator):
    """Find the templates in a library that a sequence fits best.

    Parameters
    ----------
    method : {"sequence", "profile", "contacts", "tree", "embedding"}, default="profile"
        ``"sequence"`` aligns by a substitution matrix, and needs no structures. ``"profile"`` aligns to each
        template's 3D profile. ``"contacts"`` realigns and rescores the profile's best templates with a potential.
        ``"tree"`` does that exactly, placing whole helices and strands. ``"embedding"`` aligns by what a language
        model makes of each residue: it is the most sensitive, needs no structures, and needs the ``esm`` extra.
    sequence_weight, secondary_weight, network_weight : float, default=1.3, 1.0 and 1.0
        What the profile adds to its 18 environments: sequence similarity, predicted secondary structure, and scores
        and gap costs from two small shipped networks. All three at 0 give the textbook method.
    contact_weight : float, default=0.5
        The weight of the potential in ``"contacts"`` and ``"tree"``.
    potential : {"distance", "contact", "single"} or KnowledgePotential, default="distance"
        A kind of `KnowledgePotential`, or one with settings of your own, a copy of which is fitted on the library.
    matrix : str, default="BLOSUM62"
        The substitution matrix of ``"sequence"``, by Biopython's name.
    gap_open, gap_extend : float, optional
        The cost of a gap's first residue and of each further one. By default 11 and 1 for ``"sequence"``, 0.4 and
        0.1 for ``"embedding"``, and otherwise 3 and 0.25, in the profile's natural-log units.
    core_gap_factor : float, default=2.0
        How many times dearer a gap is inside a template's helices and strands.
    n_candidates : int, optional
        How many of the scan's best templates are rescored, if that is more than the hits asked for. By default 20
        for ``"profile"`` and ``"contacts"``, and 5 for ``"tree"``.
    budget : int, default=10_000_000
        The most table entries that ``"tree"`` may hold for one template; memory stays under about 50 bytes for each.
        A hit that would need more has ``optimal=False``.
    init : {"pretrained"} or None, default="pretrained"
        Use the shipped environment scores and potentials, or count them from the library, which takes hundreds of
        structures.
    backbone : str, default="facebook/esm2_t30_150M_UR50D"
        The language model of ``"embedding"``: this one, by its name or from a folder.
    device : str, optional
        Where the language model runs, such as ``"cpu"``. By default on a GPU if there is one.
    cache : bool or str, default=True
        Keep the library's embeddings on disk, so that each chain is embedded once: in this folder, or if true in
        ``embeddings`` under ``$SKASPF_CACHE`` or ``~/.cache/skaspf``. Queries are never stored.

    Attributes
    ----------
    library_ : list of Protein
    environment_scores_ : ndarray of shape (18, 21)
        The log-odds of ``ACDEFGHIKLMNPQRSTVWYX`` in each of `ENVIRONMENTS`, for the methods that use them.
    potential_ : KnowledgePotential
        For ``"contacts"`` and ``"tree"``.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> library = load_sample()
    >>> best = Threader().fit(library).search(library[0].sequence, n_hits=3)[0]
    >>> best.template == library[0], best.significant, best.identity
    (True, True, 1.0)
    """

    def __init__(
        self,
        method: str = "profile",
        *,
        sequence_weight: float = SEQUENCE_WEIGHT,
        secondary_weight: float = 1.0,
        network_weight: float = 1.0,
        contact_weight: float = 0.5,
        potential: str | KnowledgePotential = "distance",
        matrix: str = "BLOSUM62",
        gap_open: float | None = None,
        gap_extend: float | None = None,
        core_gap_factor: float = CORE_GAP_FACTOR,
        n_candidates: int | None = None,
        budget: int = 10_000_000,
        init: str | None = "pretrained",
        backbone: str = DEFAULT_BACKBONE,
        device: str | None = None,
        cache: bool | str = True,
    ) -> None:
        self.method = method
        self.sequence_weight = sequence_weight
        self.secondary_weight = secondary_weight
        self.network_weight = network_weight
        self.contact_weight = contact_weight
        self.potential = potential
        self.matrix = matrix
        self.gap_open = gap_open
        self.gap_extend = gap_extend
        self.core_gap_factor = core_gap_factor
        self.n_candidates = n_candidates
        self.budget = budget
        self.init = init
        self.backbone = backbone
        self.device = device
        self.cache = cache

    def _check_parameters(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        for name in "sequence_weight", "secondary_weight", "network_weight", "contact_weight", "core_gap_factor":
            check_scalar(getattr(self, name), name, Real, min_val=0)
        check_scalar(self.budget, "budget", Integral, min_val=1)
        if self.n_candidates is not None:
            check_scalar(self.n_candidates, "n_candidates", Integral, min_val=1)

    def _gap_costs(self, opening: float, extension: float) -> tuple[float, float]:
        """Return the gap costs, with a method's defaults for those not given."""
        opening = opening if self.gap_open is None else self.gap_open
        extension = extension if self.gap_extend is None else self.gap_extend
        if not opening >= extension >= 0:
            raise ValueError(f"gap costs are subtracted: gap_open >= gap_extend >= 0, not {opening} and {extension}")
        return opening, extension

    def _scoring(self) -> ProfileScoring:
        weights = self.sequence_weight, self.secondary_weight, self.network_weight
        gaps = self._gap_costs(GAP_OPEN, GAP_EXTEND)
        return ProfileScoring(self.environment_scores_, *weights, self.core_gap_factor, gaps)

    def fit(self, X: Any, y: None = None) -> Self:
        """Take the proteins in `X` as the library. ``"sequence"`` and ``"embedding"`` need no structures."""
        self._check_parameters()
        library, search = as_proteins(X), METHODS[self.method]
        if (size := sum(map(len, library))) > MAX_LIBRARY:
            raise ValueError(
                f"the library has {size:,} residues and the limit is {MAX_LIBRARY:,}; drop close relatives"
            )
        if issubclass(search, EnvironmentSearch):
            require_structures(library, "use method='sequence'")
            if starts_pretrained(self):
                self.environment_scores_ = shipped("templates/tables")["environments"].copy()
            else:
                self.environment_scores_ = environment_scores(library)
            self._profiles = self._scoring().library(library)  # saved, as it is most of the work
        else:
            self._profiles = {}  # an earlier fit's would be saved
        if issubclass(search, ContactSearch):
            given = self.potential
            potential = KnowledgePotential(given, init=self.init) if isinstance(given, str) else clone(given)
            self.potential_ = potential.fit(library)
        self._forget_derived()
        self.library_, self._settings = library, self.get_params(deep=False)
        self._search  # noqa: B018 - prepared now, so that the first search is as quick as the rest
        return self

    @cached_property
    def _search(self) -> Search:
        """The prepared library. It reads the parameters as they were at `fit`, so loading a copy changes nothing."""
        return METHODS[self._settings["method"]](copy(self).set_params(**self._settings))

    @cached_property
    def _indices(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, template in enumerate(self.library_):
            indices.setdefault(template.id, []).append(index)
        return indices

    def _excluded(self, ids: set[str]) -> list[int]:
        """Return the positions of templates. An id with a slip in its case, chain or suffix would leak its template."""
        if unknown := ids - self._indices.keys():
            stems = {split_name(name)[0].lower(): name for name in sorted(unknown)}
            for known in sorted(self._indices.keys() - ids):
                if slip := stems.get(known.lower()) or stems.get(known.lower().rpartition("_")[0]):
                    raise ValueError(f"{slip!r} is not in the library; to leave out {known!r}, give that id")
            problem = f"{min(unknown)!r} cannot be excluded; the library's ids are like {self.library_[0].id!r}"
            warnings.warn(problem, stacklevel=3)
        return [index for name in ids for index in self._indices.get(name, ())]

    def search(self, query: Any, n_hits: int = 10, *, exclude: Iterable[str | Protein] | str = ()) -> list[Hit]:
        """Return the best templates for a query, best first.

        Parameters
        ----------
        query : str, Protein or Biopython record
            Only its sequence is used, and its profile if it has one.
        n_hits : int, default=10
            The most hits to return, significant or not.
        exclude : iterable of str, optional
            The ids of templates to leave out. One that is not in the library gives a warning or, if it looks like a
            slip for one that is, an error.
        """
        self._check_fitted()
        check_scalar(n_hits, "n_hits", Integral, min_val=1)
        protein, search = as_protein(query), self._search
        allowed = np.ones(len(self.library_), bool)
        allowed[self._excluded(excluded_ids(exclude))] = False
        scan = search.scan(protein)
        ranking = np.argsort(-scan.z_scores, kind="stable")
        ranking = ranking[allowed[ranking]]
        hits = []
        for index in ranking[: max(n_hits, self.n_candidates or search.n_candidates)]:
            alignment, score, optimal = search.match(scan, index)
            if len(alignment):
                chance = pvalue(search.threader.method, score)
                hits.append(
                    Hit(protein, self.library_[index], score, alignment, chance, chance * len(ranking), optimal)
                )
        return sorted(hits, key=lambda hit: -hit.score)[:n_hits]
