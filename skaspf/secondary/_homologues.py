"""PHD's first steps: find a sequence's homologues in a database, filter them, align them and count a profile."""

from collections.abc import Iterator
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_scalar

from skaspf.core.alphabet import refuse_lookalikes
from skaspf.core.estimator import ProteinEstimator
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins, object_array
from skaspf.core.saving import public
from skaspf.io import MultipleAlignment, ReadError, file_kind
from skaspf.io._fasta import records
from skaspf.io._files import numbered_lines

_BLOCK = 20_000_000  # residues of the database in memory at once
_MAX_TARGET = 100_000  # HMMER's limit; longer entries are searched in pieces
_NO_RESIDUES = str.maketrans("", "", "-.*")


def identity_threshold(length: int) -> float:
    """Return the identity above which so many aligned residues imply like structure (Sander and Schneider 1991).

    >>> [round(identity_threshold(length), 2) for length in (10, 30, 80, 500)]
    [0.8, 0.43, 0.25, 0.25]
    """
    return 2.9015 * min(length, 80) ** -0.562 if length >= 10 else np.inf


class _Row(NamedTuple):
    p_value: float
    name: str
    letters: str


@public("skaspf.secondary")
class ProfileSearch(TransformerMixin, ProteinEstimator):
    """Give proteins the profiles of their homologues in a FASTA database, which HMMER's phmmer finds.

    The database is streamed once for each call, so it may be larger than memory. There is nothing to learn, so
    `fit` is optional.

    Parameters
    ----------
    database : path
        Protein sequences in FASTA, compressed or not. A saved model names this file and does not contain it.
    evalue : float, default=1e-3
        The largest E-value of an aligned stretch.
    identity_margin : float, default=0.0
        A stretch must also pass an identity that depends on its length, from 0.8 for 10 residues down to 0.25 for 80
        or more. This is added to that; −1 turns the filter off.
    n_hits : int, default=2000
        The most significant stretches kept for each query.
    n_jobs : int, optional
        Threads of the search.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skaspf.secondary import PHDClassifier
    >>> model = make_pipeline(ProfileSearch("swissprot.fasta.gz"), PHDClassifier.pretrained())
    """

    def __init__(
        self,
        database: str | PathLike[str],
        *,
        evalue: float = 1e-3,
        identity_margin: float = 0.0,
        n_hits: int = 2000,
        n_jobs: int | None = None,
    ) -> None:
        self.database = database
        self.evalue = evalue
        self.identity_margin = identity_margin
        self.n_hits = n_hits
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, and that the database is a FASTA file."""
        check_scalar(self.evalue, "evalue", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.identity_margin, "identity_margin", Real, min_val=-1, max_val=1)
        check_scalar(self.n_hits, "n_hits", Integral, min_val=1)
        if (kind := file_kind(self.database)) in ("structure", "profile"):
            raise ReadError(self.database, f"this is a {kind}, not a database; give protein sequences in FASTA")
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return an object array of the proteins, each with the profile of its `search`."""
        proteins = as_proteins(X)
        profiles = (alignment.profile(weighted=True) for alignment in self.search(proteins))
        return object_array(map(Protein.with_profile, proteins, profiles))

    def search(self, X: Any) -> list[MultipleAlignment]:
        """Return each protein's alignment: itself, and then its homologues from the most significant down."""
        from pyhmmer import easel, hmmer

        self.fit()
        proteins = as_proteins(X)
        queries: Any = [
            easel.TextSequence(name="query", sequence=protein.sequence).digitize(easel.Alphabet.amino())
            for protein in proteins
        ]
        found: list[list[_Row]] = [[] for _ in proteins]
        size = 0
        for block in self._blocks():
            size += len(block)
            # An E-value needs the size of the whole database, which is known only at its end.
            searches = hmmer.phmmer(queries, block, cpus=effective_n_jobs(self.n_jobs), Z=size, E=self.evalue)
            for protein, rows, hits in zip(proteins, found, searches, strict=True):
                rows[:] = sorted([*rows, *self._rows(hits, len(protein))])[: self.n_hits]
        alignments = []
        for protein, rows in zip(proteins, found, strict=True):
            kept = [(row.name, row.letters) for row in rows if row.p_value * size <= self.evalue]
            alignments.append(MultipleAlignment(*zip((protein.id, protein.sequence), *kept, strict=True)))
        return alignments

    def _rows(self, hits: Any, length: int) -> Iterator[_Row]:
        """Yield the stretches that are identical enough, laid out on the query's columns."""
        for hit in hits.reported:
            for domain in hit.domains:
                aligned = domain.alignment
                columns = zip(aligned.hmm_sequence.upper(), aligned.target_sequence.upper(), strict=True)
                pairs = [(ours, theirs) for ours, theirs in columns if ours != "."]
                letters = "".join(theirs for _, theirs in pairs)
                n_pairs, n_same = len(letters) - letters.count("-"), sum(ours == theirs for ours, theirs in pairs)
                if n_same >= n_pairs * (min(identity_threshold(n_pairs), 1) + self.identity_margin):
                    yield _Row(domain.pvalue, hit.name, ("-" * (aligned.hmm_from - 1) + letters).ljust(length, "-"))

    def _blocks(self) -> Iterator[Any]:
        """Yield the database in blocks that HMMER can search."""
        from pyhmmer import easel

        alphabet = easel.Alphabet.amino()
        block, size, start = easel.DigitalSequenceBlock(alphabet), 0, ""
        for record in records(numbered_lines(self.database)):
            letters = record.text.translate(_NO_RESIDUES)
            if letters and not (record.name is not None and letters.isascii() and letters.isalpha()):
                problem = "expected a '>name' line and then one-letter codes; give protein sequences in FASTA"
                raise ReadError(self.database, problem, record.line)
            if size >= _BLOCK and letters:
                yield block
                block, size = easel.DigitalSequenceBlock(alphabet), 0
            if len(start) < 1000:
                start += letters
                if len(start) >= 1000:
                    self._check_start(start)
            for k in range(0, len(letters), _MAX_TARGET):
                piece = easel.TextSequence(name=record.name or "unnamed", sequence=letters[k : k + _MAX_TARGET])
                block.append(piece.digitize(alphabet))
            size += len(letters)
        self._check_start(start)
        yield block

    def _check_start(self, letters: str) -> None:
        if not letters:
            raise ReadError(self.database, "the database is empty; give protein sequences in FASTA")
        try:
            refuse_lookalikes(letters.upper())
        except ValueError as error:
            raise ReadError(self.database, str(error)) from None
