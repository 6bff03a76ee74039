"""What every predictor of secondary structure shares."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, as_samples, as_targets, object_array
from skaspf.core.states import UNSEEN, decode_states, encode_states, reduce_states, state_alphabet
from skaspf.io import MultipleAlignment
from skaspf.metrics._states import q3_score
from skaspf.preprocessing._window import WindowEncoder
from skaspf.secondary._assign import assign_states

HELIX, STRAND, LOOP = range(3)
MAX_CHAIN = 100_000
"""The longest chain that gets states. Cost is linear in length, so this is above the limit for maps."""
_BATCH = 8192  # residues predicted at once


class StateClassifier(ProteinEstimator):
    """A predictor of one state for each residue.

    A subclass has a `reduction` parameter, and implements `_fit` and `_probabilities`. It is not tagged as a
    classifier, because scikit-learn would then try to stratify folds on whole strings of states.
    """

    reduction: str | None
    _predicts_eight_states: ClassVar[bool] = False
    """Whether ``reduction=None``, which keeps all of DSSP's states, is allowed."""
    _has_probabilities: ClassVar[bool] = True
    """If not, `_probabilities` gives ones and zeros, and there is no `predict_proba`."""

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        """Learn from each residue's index in `classes_`, which is −1 where the state is unknown."""
        raise NotImplementedError

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        """Return the residues of all the proteins, end to end, by `classes_`."""
        raise NotImplementedError

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the index in `classes_` of each residue of one chain."""
        return probabilities.argmax(axis=1)

    def _learns(self) -> bool:
        """Tell whether `fit` needs labels. If not, it calls `_load` in place of `_fit`."""
        return True

    def _load(self) -> None:
        """Take published or shipped parameters."""
        raise NotImplementedError

    def _start(self) -> Self:
        """Set `classes_`, and take the parameters that need no data."""
        if self.reduction is None and not self._predicts_eight_states:
            raise ValueError(f"{type(self).__name__} predicts three states, so it needs a reduction such as 'dssp'")
        classes = np.array(list(state_alphabet(self.reduction)))
        self._forget_derived()
        if not self._learns():
            self._load()
        self.classes_ = classes
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from chains and their states.

        Parameters
        ----------
        X : list of Protein, str, Biopython records or MultipleAlignment
            The chains. An alignment stands for its query, with its profile.
        y : list of str, optional
            Three or eight states for each chain, with ``?`` where unknown. By default they come from the structures
            in `X`, through `assign_states`.
        """
        proteins = as_chains(X)
        if not self._learns():
            if y is not None:
                self.observed_states(proteins, y)
            return self._start()
        observed = self.observed_states(proteins, y)
        if not any(states.strip(UNSEEN) for states in observed):
            raise ValueError("no residue has a known state; give chains with coordinates, or their states as y")
        self._start()
        try:
            self._fit(proteins, [encode_states(states, "".join(self.classes_)) for states in observed])
        except BaseException:
            del self.classes_
            raise
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def observed_states(self, X: Any, y: Any = None) -> np.ndarray:
        """Return what `fit` learns and `score` compares with: `y`, or else the structures' states, after reduction."""
        proteins = as_chains(X)
        return target_states(proteins, y, self.reduction)

    def _batches(self, X: Any) -> Iterator[list[Protein]]:
        """Yield the chains of `X` a few thousand residues at a time, which bounds memory."""
        self._check_fitted()
        batch: list[Protein] = []
        size = 0
        for protein in as_chains(X):
            if size >= _BATCH:
                yield batch
                batch, size = [], 0
            batch.append(protein)
            size += len(protein)
        yield batch

    def _chain_probabilities(self, X: Any) -> Iterator[np.ndarray]:
        for batch in self._batches(X):
            yield from by_chain(self._probabilities(batch).astype(np.float32), batch)

    @available_if(lambda self: self._has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return an object array with an L × n_states array for each chain. Columns follow `classes_`."""
        return object_array(self._chain_probabilities(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return an object array with a string of states for each chain."""
        return object_array(map(self._states, self._chain_probabilities(X)))

    def predict_chain(self, protein: Any) -> tuple[str, np.ndarray | None]:
        """Return one chain's states and, if the method has them, their probabilities, from one pass."""
        (probabilities,) = self._chain_probabilities([protein])
        return self._states(probabilities), probabilities if self._has_probabilities else None

    def _states(self, probabilities: np.ndarray) -> str:
        return decode_states(self._decide(probabilities), "".join(self.classes_))

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of residues predicted rightly, from 0 to 1: Q3, or Q8 for eight states."""
        proteins = as_chains(X)
        observed = self.observed_states(proteins, y)
        return q3_score(observed, self.predict(proteins), reduction=self.reduction, sample_weight=sample_weight)


class WindowClassifier(StateClassifier):
    """A predictor that looks at each residue through a window."""

    width: int
    position: int | None

    @property
    def _encoder(self) -> WindowEncoder:
        return WindowEncoder(width=self.width, position=self.position)


def as_chains(X: Any) -> list[Protein]:
    """Turn `X` into proteins. An alignment becomes its query, with its profile."""
    samples = [
        Protein(sample.names[0], sample.sequence, profile=sample.profile(weighted=True))
        if isinstance(sample, MultipleAlignment)
        else sample
        for sample in ([X] if isinstance(X, MultipleAlignment) else as_samples(X))
    ]
    return as_proteins(samples, limit=MAX_CHAIN)


def target_states(proteins: list[Protein], y: Any, reduction: str | None) -> np.ndarray:
    """Return the checked and reduced states of each protein, from `y` if it is given and else from its structure."""
    observed = []
    for protein, target in zip(proteins, proteins if y is None else as_targets(y, proteins), strict=True):
        if isinstance(target, Protein):
            states = assign_states(target, reduction)
        else:
            try:
                states = reduce_states(target, reduction)
            except (TypeError, ValueError) as error:
                raise type(error)(f"{protein.id}: {error}") from None
        if len(states) != len(protein):
            raise ValueError(f"{protein.id} has {len(protein)} residues but {len(states)} states; give one for each")
        observed.append(states)
    return object_array(observed)


def by_chain(rows: np.ndarray, proteins: list[Protein]) -> list[np.ndarray]:
    """Split the rows of all residues into one array for each chain."""
    return np.split(rows, np.cumsum([len(protein) for protein in proteins[:-1]], dtype=int))
