"""What the estimators share that draw on templates and know a distribution for each pair."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from numbers import Real
from threading import Lock
from typing import Any, NamedTuple, Self

import numpy as np

from skaspf.core.contacts import CUTOFF
from skaspf.core.distogram import Distogram, Summary
from skaspf.core.limits import MAX_DISTOGRAM, MAX_RESIDUES
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, n_cells, object_array
from skaspf.templates._evidence import covering, hits_to_search
from skaspf.templates._hit import Hit
from skaspf.templates._threader import Threader, excluded_ids

_REMEMBERED_CELLS = 20_000_000  # 240 MB of summaries


def covering_hits(threader: Threader, query: Protein, depth: int, exclude: Iterable[str]) -> list[Hit]:
    """Return about `depth` hits for each part of a query, so that one domain's templates do not crowd out another's."""
    return covering(threader.search(query, hits_to_search(len(query), depth), exclude=exclude), depth)


class Question(NamedTuple):
    """All that decides a query's findings, in one fitted estimator."""

    query: Protein
    exclude: frozenset[str]
    settings: tuple


@dataclass(eq=False)
class Findings:
    """A query's hits and, once it has been asked for, a summary with the cutoff of its contacts."""

    query: Protein
    hits: list[Hit]
    summary: tuple[Summary, float] | None = None


class _Memory:
    """The latest findings. Scorers, writers and reports ask for several outputs of the same chains in turn."""

    def __init__(self) -> None:
        self.findings: dict[Question, Findings] = {}
        self._cells, self._lock = 0, Lock()

    def keep(self, question: Question, findings: Findings) -> None:
        with self._lock:
            self._cells += n_cells(question.query) * (question not in self.findings)
            self.findings[question] = findings
            while self._cells > _REMEMBERED_CELLS and len(self.findings) > 1:
                self._cells -= n_cells(self.findings.pop(next(iter(self.findings))).query)


class DistributionRegressor(MapRegressor):
    """A subclass gives `_find_hits`, `_summarize` and `_distogram`, each for one query."""

    def _find_hits(self, query: Protein, exclude: frozenset[str]) -> list[Hit]:
        raise NotImplementedError

    def _summarize(self, findings: Findings, cutoff: float) -> Summary:
        raise NotImplementedError

    def _distogram(self, findings: Findings) -> Distogram:
        raise NotImplementedError

    def _starmap(self, function: Callable[..., Any], rows: Iterator[tuple]) -> Iterator[Any]:
        """Work through the queries: one by one, unless a subclass knows better."""
        return starmap(function, rows)

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. Those that only prediction reads, such as `n_templates`, need no new `fit`."""
        self._forget_derived()
        return super().set_params(**parameters)

    @cached_property
    def _memory(self) -> _Memory:
        return _Memory()

    def _each(
        self, output: Callable[[Findings], Any], X: Any, exclude: Iterable[str], limit: int = MAX_RESIDUES
    ) -> Iterator[Any]:
        """Yield an output for each query."""
        self._check_fitted()
        ids, memory = frozenset(excluded_ids(exclude)), self._memory
        settings = tuple(value for value in self.get_params(deep=False).values() if isinstance(value, Real))
        questions = [Question(query, ids, settings) for query in as_proteins(X, limit=limit)]

        def answer(query: Protein, known: Findings | None) -> tuple[Findings, Any]:
            findings = known or Findings(query, self._find_hits(query, ids))
            return findings, output(findings)

        answers = self._starmap(answer, ((question.query, memory.findings.get(question)) for question in questions))
        for question, (findings, result) in zip(questions, answers, strict=True):
            memory.keep(question, findings)
            yield result

    def _summaries(self, X: Any, exclude: Iterable[str], cutoff: float | None = None) -> Iterator[Summary]:
        """Yield each query's summary, whose contacts are at `cutoff` if that is given."""

        def summary(findings: Findings) -> Summary:
            known = findings.summary
            if known is None or cutoff not in (None, known[1]):
                wanted = CUTOFF if cutoff is None else cutoff
                findings.summary = known = self._summarize(findings, wanted), wanted
            return known[0]

        return self._each(summary, X, exclude)

    def predict(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L distance maps, in Å.

        Parameters
        ----------
        X : array-like of shape (n_proteins,)
            Proteins, sequences or Biopython records. A profile helps to align templates; a structure is not used.
        exclude : iterable of str, optional
            The ids of templates not to use, which saves refitting. The other ``predict`` methods take this too.
        """
        return object_array(summary.distances.copy() for summary in self._summaries(X, exclude))

    def predict_contacts(self, X: Any, cutoff: float = CUTOFF, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of L × L calibrated probabilities of a distance under `cutoff` Å."""
        return object_array(summary.contacts.copy() for summary in self._summaries(X, exclude, cutoff))

    def predict_error(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array of the L × L expected absolute errors of `predict`, in Å."""
        return object_array(summary.errors.copy() for summary in self._summaries(X, exclude))

    def predict_confidence(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return the expected lDDT of each map, from 0 to 1."""
        return np.array([summary.confidence for summary in self._summaries(X, exclude)])

    def predict_distogram(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with a `skaspf.Distogram` for each chain."""
        return object_array(self._each(self._distogram, X, exclude, MAX_DISTOGRAM))

    def predict_templates(self, X: Any, *, exclude: Iterable[str] = ()) -> np.ndarray:
        """Return an object array with the list of hits behind each map, best first."""
        return object_array(self._each(lambda findings: list(findings.hits), X, exclude))
