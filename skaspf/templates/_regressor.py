"""Distance maps from threaded templates."""

from collections.abc import Callable, Iterator
from itertools import islice
from numbers import Integral
from typing import Any, Self

from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.utils import check_scalar

from skaspf.core.distogram import Distogram, Summary
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, as_targets, require_structures
from skaspf.core.saving import public
from skaspf.templates._base import DistributionRegressor, Findings, covering_hits
from skaspf.templates._combination import distogram, summarize
from skaspf.templates._evidence import gather
from skaspf.templates._hit import Hit
from skaspf.templates._targets import as_template
from skaspf.templates._threader import Threader

_QUERIES_AT_ONCE = 64  # bounds the summaries that are held


@public("skaspf")
class TemplateRegressor(DistributionRegressor):
    """Predict distance maps from the aligned distances of a sequence's best templates.

    Each hit votes for its distances, with a confidence that varies from residue to residue. A small shipped network
    turns the votes into 32 bins of distance for each pair. Where no hit covers a pair, or none is to be trusted, it
    falls back on what is usual for such residues at that separation, and says so in its probabilities and errors.

    Parameters
    ----------
    threader : str or Threader, default="profile"
        A threading method, or a `skaspf.templates.Threader` with settings of your own, which is cloned.
    n_templates : int, default=10
        How many hits to combine over each part of the query.
    n_jobs : int, optional
        How many queries to work on at once, in threads.

    Attributes
    ----------
    library_ : list of Protein
    threader_ : Threader
        Fitted on the library.

    Examples
    --------
    >>> from skaspf.datasets import load_sample
    >>> library = load_sample()
    >>> TemplateRegressor().fit(library).score(library[:2]) > 0.9
    True
    """

    def __init__(
        self, threader: str | Threader = "profile", *, n_templates: int = 10, n_jobs: int | None = None
    ) -> None:
        self.threader = threader
        self.n_templates = n_templates
        self.n_jobs = n_jobs

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. A threader's own, such as ``threader__gap_open``, work with a method's name too."""
        threader = parameters.get("threader", self.threader)
        if isinstance(threader, str) and any(name.startswith("threader__") for name in parameters):
            parameters["threader"] = Threader(threader)
        return super().set_params(**parameters)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take a library of templates.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins with structures; or sequences, if `y` is given.
        y : array-like of shape (n_proteins,), optional
            A structure or an L × L map for each. A map that is not that of its protein is embedded in three dimensions.
        """
        check_scalar(self.n_templates, "n_templates", Integral, min_val=1)
        library = as_proteins(X)
        if y is not None:
            library = list(map(as_template, library, as_targets(y, library)))
        require_structures(library)
        threader = Threader(self.threader) if isinstance(self.threader, str) else clone(self.threader)
        self.threader_, self.library_ = threader.fit(library), library
        self._forget_derived()
        return self

    def _starmap(self, function: Callable[..., Any], rows: Iterator[tuple]) -> Iterator[Any]:
        with Parallel(self.n_jobs, prefer="threads") as parallel:
            while some := list(islice(rows, _QUERIES_AT_ONCE)):
                yield from parallel(delayed(function)(*row) for row in some)

    def _find_hits(self, query: Protein, exclude: frozenset[str]) -> list[Hit]:
        return covering_hits(self.threader_, query, self.n_templates, exclude)

    def _summarize(self, findings: Findings, cutoff: float) -> Summary:
        return summarize(gather(findings.query, findings.hits), cutoff)

    def _distogram(self, findings: Findings) -> Distogram:
        return distogram(gather(findings.query, findings.hits))
