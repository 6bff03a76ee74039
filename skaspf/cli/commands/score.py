"""``skaspf score``: any program's prediction against a structure."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from skaspf.cli import console
from skaspf.cli.options import Chain, Cutoff, MinSeparation

if TYPE_CHECKING:
    from skaspf import Protein
    from skaspf.io import Prediction

_LISTS = {"L/5": 5, "L/2": 2, "L": 1}


def _read(path: Path, sequence: str | None) -> "Prediction":
    """Read a prediction with its sequence: the one given, its own, or that of a FASTA file of its name beside it."""
    from skaspf.io import read_prediction
    from skaspf.io._files import SEQUENCE_SUFFIX, split_name

    if sequence is not None:
        return read_prediction(path, sequence)
    prediction = read_prediction(path)
    if prediction.sequence is None:
        for other in sorted(path.parent.iterdir()):
            stem, suffix = split_name(other)
            if stem == prediction.id and SEQUENCE_SUFFIX.fullmatch(suffix):
                console.note(f"Taking the predicted sequence from {other}.")
                return _read(path, str(other))
        console.note(f"{path} names no sequence, so it can only be for the structure's own.")
    return prediction


def _reference(prediction: "Prediction", path: Path, chain: str | None) -> "tuple[Protein, Protein]":
    """Return the chain that fits the prediction best: as it is, and laid along the prediction's sequence."""
    from skaspf.io import ReadError, read_protein, read_proteins

    chains = [read_protein(path, chain)] if prediction.sequence is None else read_proteins(path, chain=chain)
    matches, errors = [], []
    for protein in chains:
        try:
            matches.append((protein, prediction.match(protein)))
        except ValueError as error:
            errors.append(error)
    if not matches:
        raise ReadError(path, str(errors[0]))
    return max(matches, key=lambda both: both[1].observed.sum())


def _top_lists(true: Any, scores: Any, cutoff: float) -> list[dict[str, Any]]:
    """Return the precision of the best pairs by range. A list that runs out earns nothing for the rest."""
    import numpy as np

    from skaspf.core.contacts import counted_pairs
    from skaspf.metrics import top_contact_precision
    from skaspf.metrics._ranking import CONTACT_RANGES

    true = np.where(np.isnan(scores) & ~np.isnan(true), np.inf, true)
    rows = []
    for name, separations in CONTACT_RANGES.items():
        (pairs,) = counted_pairs([true], [scores], *separations)
        for top, k in _LISTS.items():
            if count := min(len(true) // k, len(pairs.true)):
                precision = top_contact_precision(
                    [true], [scores], k=k, contact_range=name, cutoff=cutoff, kind="score"
                )
                hits = round(precision * count, 1)  # not whole where pairs tie for the last places
                rows.append({"range": name, "top": top, "pairs": count, "true": hits, "precision": precision})
    return rows


def _map_measures(true: Any, prediction: "Prediction", cutoff: float, min_separation: int) -> dict[str, float]:
    """Return the measures that need distances. A pair that was left out counts as far."""
    import numpy as np

    from skaspf.metrics import map_scores

    distances = prediction.distance_map()
    if distances is None:
        return {}
    measures = ["precision", "recall", "mcc", "lddt"]
    if prediction.distances is not None and np.isfinite(distances[~np.isnan(true)]).all():
        measures.append("mae")  # not for bins that end at 20 Å, or a choice of pairs
    distances = np.where(np.isnan(distances), np.inf, distances)
    scores = map_scores([true], [distances], measures, cutoff=cutoff, min_separation=min_separation)
    return {name: value for name, value in scores.items() if np.isfinite(value)}


def _model_measures(path: Path, truth: "Protein") -> dict[str, float]:
    """Return the measures that need coordinates, if the prediction is a 3D model. What it lacks counts against it."""
    from skaspf.io import Prediction, read_protein
    from skaspf.io._files import STRUCTURE_SUFFIX, split_name

    if not STRUCTURE_SUFFIX.fullmatch(split_name(path)[1]):
        return {}
    from skaspf.geometry import ca_rmsd, tm_score

    model = Prediction(sequence=truth.sequence, distances=truth.distance_map()).match(read_protein(path))
    return {"tm_score": tm_score(model, truth), "ca_rmsd": ca_rmsd(model, truth)}


def score(
    prediction: Annotated[
        Path, Argument(metavar="PREDICTION", help="CASP RR, PSICOV, CCMpred, TSV, npz, npy, or a 3D model.")
    ],
    structure: Annotated[Path, Argument(metavar="STRUCTURE", help="The true structure, as PDB or mmCIF.")],
    sequence: Annotated[
        str | None,
        Option(
            "--sequence",
            "-s",
            metavar="FASTA",
            help="What was predicted, as a file or as letters. By default the sequence in the prediction, or in a "
            "FASTA file of the same name beside it.",
        ),
    ] = None,
    chain: Chain = None,
    cutoff: Cutoff = 8.0,
    min_separation: MinSeparation = 7,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
) -> None:
    """Score any program's prediction against a structure, matched by aligning their sequences."""
    predicted = _read(prediction, sequence)
    whole, reference = _reference(predicted, structure, chain)
    true, matched = reference.distance_map(), int(reference.observed.sum())
    lists = _top_lists(true, predicted.contact_scores(), cutoff)
    measures = _map_measures(true, predicted, cutoff, min_separation) | _model_measures(prediction, whole)
    kind = "contact scores" if predicted.distances is None and predicted.distogram is None else "distances"
    if as_json:
        summary = {"prediction": predicted.id, "structure": reference.id, "length": len(true), "matched": matched}
        console.say(json.dumps(summary | {"read_as": kind, "top": lists} | measures, indent=2))
        return
    console.say(f"{predicted.id} against {reference.id}: {matched} of {len(true)} residues have coordinates")
    console.say(f"The prediction is read as {kind}.\n")
    rows = [(row["range"], row["top"], row["pairs"], f"{row['true']:g}", row["precision"]) for row in lists]
    console.table(["range", "top", "pairs", "true contacts", "precision"], rows)
    if measures:
        console.table(
            list(measures), [list(measures.values())], f"\nThe whole map, at separations from {min_separation}"
        )
