"""States from the most similar known chains: a homologue where there is one, and else the nearest windows."""

from functools import cached_property
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from skaspf.alignment import SequenceBank, align_sequences
from skaspf.core.alphabet import encode
from skaspf.core.protein import Protein
from skaspf.core.saving import public
from skaspf.core.states import decode_states, encode_states
from skaspf.preprocessing._window import PAST_THE_END, Windows
from skaspf.secondary._base import WindowClassifier
from skaspf.secondary._homologues import identity_threshold
from skaspf.secondary._similarity import SimilarWindows

_GAP_OPEN = 12.0  # BLAST's default costs for BLOSUM62, to which these two constants belong
_LAMBDA, _K = 0.267, 0.041
_MAX_HOMOLOGUES = 50  # aligned for one query
_COPY_TRUST = 0.88  # how often the structures of one family agree
_VOTE_SPREAD = 3.0  # residues
_BALANCE = 0.4  # many voters drift towards the commonest state, so votes are divided by this power of its share
_VOTES = np.eye(4, 3, dtype=np.float32)  # the last row is for the unknown state, −1


@public("skaspf.secondary")
class NeighborsClassifier(WindowClassifier):
    """Copy states from a clear homologue in training, and let the most similar training windows vote on the rest.

    Parameters
    ----------
    n_neighbors : int, default=200
        Windows that vote. Each votes for its own residue and, less strongly, for those beside it.
    width : int, default=13
        Residues in a window.
    position : int, optional
        Where a window's own residue stands in it, from 0. The middle by default.
    matrix : str, default="BLOSUM62"
        The substitution matrix, one of Biopython's, by which windows are similar.
    homologues : bool, default=True
        Whether to copy from training chains that align significantly and with enough identity for their length.
    evalue : float, default=1e-3
        The largest E-value of such an alignment.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three; see `reduce_states`.

    Attributes
    ----------
    classes_ : ndarray of shape (3,)
        H, E and L.
    sequences_, states_ : list of str
        The training chains.

    Examples
    --------
    >>> model = NeighborsClassifier().fit(["GSPEELLKKALELAKKGTVYVWVNG"], ["LLHHHHHHHHHHHHHLLEEEEEELL"])
    >>> model.predict(["GSPEELIKKAMELAKRGTVYVWVNG"])[0]
    'LLHHHHHHHHHHHHHLLEEEEEELL'
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 200,
        width: int = 13,
        position: int | None = None,
        matrix: str = "BLOSUM62",
        homologues: bool = True,
        evalue: float = 1e-3,
        reduction: str = "dssp",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.width = width
        self.position = position
        self.matrix = matrix
        self.homologues = homologues
        self.evalue = evalue
        self.reduction = reduction

    def _fit(self, proteins: list[Protein], labels: list[np.ndarray]) -> None:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        check_scalar(self.evalue, "evalue", Real, min_val=0)
        self.sequences_ = [protein.sequence for protein in proteins]
        self.states_ = [decode_states(states) for states in labels]
        self._search  # noqa: B018 - a bad window or matrix fails here, not in predict

    def _windows(self, sequences: list[str]) -> Windows:
        return self._encoder.slide([encode(sequence) for sequence in sequences], PAST_THE_END)

    @cached_property
    def _search(self) -> tuple[SimilarWindows, np.ndarray]:
        """The training windows whose own state is known, and the states along their track."""
        states = self._encoder.slide([encode_states(states) for states in self.states_], -1)
        known = encode_states("".join(self.states_)) >= 0
        return SimilarWindows(self._windows(self.sequences_), known, self.matrix), states.track

    @cached_property
    def _bank(self) -> SequenceBank:
        return SequenceBank(self.sequences_, gap_open=_GAP_OPEN)

    def _copy(self, sequence: str) -> np.ndarray:
        """Return the states that homologues give, the closest first, and −1 where there are none."""
        copied = np.full(len(sequence), -1)
        if not self.homologues:
            return copied
        search_space = len(sequence) * sum(map(len, self.sequences_))
        evalues = _K * search_space * np.exp(-_LAMBDA * (scores := self._bank.scan(sequence).astype(float)))
        ranked = np.argsort(-scores, kind="stable")[:_MAX_HOMOLOGUES]
        for k in ranked[evalues[ranked] <= self.evalue]:
            alignment = align_sequences(sequence, self.sequences_[k], gap_open=_GAP_OPEN)
            if alignment.identities(sequence, self.sequences_[k]) >= len(alignment) * identity_threshold(
                len(alignment)
            ):
                ours, theirs = alignment.pairs[copied[alignment.pairs[:, 0]] < 0].T
                copied[ours] = encode_states(self.states_[k])[theirs]
        return copied

    def _vote(self, sequences: list[str], wanted: np.ndarray) -> np.ndarray:
        """Return the shares of the vote at the `wanted` residues."""
        (search, states), windows = self._search, self._windows(sequences)
        neighbours = np.array([search.most_similar(window, self.n_neighbors) for window in windows[wanted]])
        starts, position = windows.starts[wanted], self._encoder.labelled_position
        votes = np.zeros((len(windows.track), 3))
        for place in range(self.width):
            weight = np.exp(-0.5 * ((place - position) / _VOTE_SPREAD) ** 2)
            votes[starts + place] += weight * _VOTES[states[neighbours + place]].sum(axis=1)
        votes = votes[starts + position] / (np.bincount(states[states >= 0], minlength=3) + 1) ** _BALANCE
        return votes / votes.sum(axis=1, keepdims=True)

    def _probabilities(self, proteins: list[Protein]) -> np.ndarray:
        sequences = [protein.sequence for protein in proteins]
        copied = np.concatenate([self._copy(sequence) for sequence in sequences])
        probabilities = np.where(_VOTES[copied], _COPY_TRUST, (1 - _COPY_TRUST) / 2)
        if (wanted := copied < 0).any():
            probabilities[wanted] = self._vote(sequences, wanted)
        return probabilities
