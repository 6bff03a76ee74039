"""Predicting a stream of proteins, and drawing the results, for ``skaspf predict``."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from skaspf import Protein
from skaspf.alignment import align_sequences
from skaspf.cli.batch import Batch
from skaspf.core.limits import check_length
from skaspf.core.samples import batches
from skaspf.io import Prediction, atomic_write
from skaspf.metrics import unwrap
from skaspf.model_selection import map_batches

_EXTRAS = ("contacts", "distogram", "confidence")


class Result(NamedTuple):
    protein: Protein
    prediction: Prediction
    confidence: float | None


def _predict(estimator: Any, proteins: list[Protein], extras: set[str]) -> list[Result]:
    estimator, X = unwrap(estimator, proteins)
    maps = estimator.predict(X)
    contacts, distograms, confidences = (
        getattr(estimator, f"predict_{name}")(X)
        if name in extras and hasattr(estimator, f"predict_{name}")
        else [None] * len(proteins)
        for name in _EXTRAS
    )
    return [
        Result(
            protein,
            Prediction(
                id=protein.id,
                sequence=protein.sequence,
                distances=maps[k],
                contacts=contacts[k],
                distogram=distograms[k],
            ),
            confidences[k],
        )
        for k, protein in enumerate(proteins)
    ]


def _predict_or_blame(estimator: Any, proteins: list[Protein], extras: set[str]) -> list[Result | tuple]:
    """Return the results of some proteins, with an error and a name in place of each one that fails."""
    try:
        return list(_predict(estimator, proteins, extras))
    except (ImportError, OSError):  # the model is at fault, and would fail for every protein
        raise
    except Exception as error:
        if len(proteins) == 1:
            return [(error, proteins[0].id)]
    return [outcome for protein in proteins for outcome in _predict_or_blame(estimator, [protein], extras)]


def stream_results(
    estimator: Any, proteins: Iterable[Protein], formats: list[str], batch: Batch, *, at_once: int
) -> Iterator[Result]:
    """Yield what `formats` need for each protein, in order, with only a few maps in memory. Failures go to `batch`."""

    def within_limit() -> Iterator[Protein]:
        for protein in proteins:
            try:
                check_length(protein.id, len(protein))
            except ValueError as error:
                batch.fail(error)
            else:
                yield protein

    extras = {"confidence"}
    if set(formats) - {"npy"}:
        extras.add("contacts")
    if set(formats) & {"npz", "rr2"}:
        extras.add("distogram")
    chunks = (part[k : k + at_once] for part in batches(within_limit()) for k in range(0, len(part), at_once))
    for outcomes in map_batches(partial(_predict_or_blame, extras=extras), estimator, chunks):
        for outcome in outcomes:
            if isinstance(outcome, Result):
                yield outcome
            else:
                batch.fail(*outcome)


def true_structure(result: Result, structures: list[Protein]) -> Protein:
    """Return the chain most like the predicted one, laid along its sequence. Raise if that is another protein."""
    sequence = result.protein.sequence
    same = [chain for chain in structures if chain.sequence == sequence]
    return result.prediction.match(
        max(same or structures, key=lambda chain: align_sequences(sequence, chain.sequence).score)
    )


def save_picture(prediction: Prediction, truth: Protein | None, path: Path) -> None:
    """Save the distance and contact maps side by side as PNG."""
    from matplotlib.figure import Figure

    from skaspf.plotting import ContactMapDisplay, DistanceMapDisplay

    figure = Figure(figsize=(12.8, 5.6), dpi=120)
    left, right = figure.subplots(
        1, 2, gridspec_kw={"left": 0.055, "right": 0.89, "wspace": 0.2, "width_ratios": (1.25, 1)}
    )
    DistanceMapDisplay.from_predictions(truth, prediction.distances, name=prediction.id, ax=left)
    ContactMapDisplay.from_predictions(truth, prediction.distances, name=prediction.id, ax=right)
    with atomic_write(path, "wb") as file:
        figure.savefig(file, format="png")
