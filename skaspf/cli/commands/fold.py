"""``skaspf fold``."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import chain as concatenate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import iter_queries
from skaspf.cli.models import choose_model
from skaspf.cli.options import Chain, Jobs, Library, Method, Model, OutputFolder, Queries, Settings

if TYPE_CHECKING:
    from skaspf import Protein


class ModelFormat(StrEnum):
    pdb = "pdb"
    cif = "cif"


def _fold_prediction(path: Path, protein: "Protein", **options: Any) -> "Protein":
    from skaspf.geometry import build_model
    from skaspf.io import read_prediction

    prediction = read_prediction(path, protein)
    known = prediction.distance_map() if prediction.distogram is None else prediction.distogram
    if known is None:
        raise ValueError(f"{path} holds only contacts; a model needs distances, as in npy, npz or RR mode 2")
    return build_model(known, protein, **options)


def _fold_queries(estimator: Any, queries: "Iterator[Protein]", batch: Batch, **options: Any) -> "Iterator[Protein]":
    from skaspf import DistanceMapRefiner
    from skaspf.metrics._scorer import unwrap

    for protein in queries:
        with batch.item(protein.id):
            bare, X = unwrap(estimator, [protein])
            refiner = bare if isinstance(bare, DistanceMapRefiner) else DistanceMapRefiner(bare)
            yield refiner.set_params(**options).predict_models(X)[0]


def fold(
    inputs: Queries,
    output: OutputFolder = Path("models"),
    model: Model = None,
    method: Method = None,
    library: Library = None,
    settings: Settings = None,
    prediction: Annotated[
        Path | None, Option(metavar="FILE", help="Fold these distances, from any program, instead of predicting them.")
    ] = None,
    format: Annotated[ModelFormat, Option(case_sensitive=False, help="PDB or mmCIF.")] = ModelFormat.pdb,
    starts: Annotated[int | None, Option(metavar="N", min=1, help="How many starting shapes to try.")] = None,
    chain: Chain = None,
    jobs: Jobs = -1,
) -> None:
    """Build 3D models from sequences.

    Distances are predicted as by skaspf predict. Each model has a backbone and Cβ atoms, with its confidence
    (expected lDDT, 0 to 100) in the B-factor column. Models are written as they come, and listed on standard output.
    """
    from skaspf.io import OutputNames, table_text, write_protein

    if prediction and (model or method or library or settings):
        raise ValueError("--prediction holds the distances already; give it without a model, method or library")
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file; give --output a folder, which gets a model for each protein")
    options = {"n_starts": starts} if starts else {}

    with Batch() as batch:
        queries = iter_queries(inputs, batch, chain=chain)
        if (first := next(queries, None)) is None:  # before the estimator, which may take long to load
            return
        if prediction is None:
            estimator = choose_model(model, library, batch, method=method, settings=settings, jobs=jobs)
            models = _fold_queries(estimator, concatenate([first], queries), batch, **options)
        elif next(queries, None) is None:
            models = iter([_fold_prediction(prediction, first, **options)])
        else:
            raise ValueError("--prediction is for one protein; give only its sequence")

        names = OutputNames(output)
        for k, built in enumerate(console.progress(models, "Folding")):
            print("id\tlength\tconfidence\tfile\n" * (k == 0), end="")
            with batch.item(built.id):
                path = names(built.id, f".{format}")
                write_protein(built, path)
                cells = built.id, len(built), f"{sum(built.confidence) / len(built):.2f}", path
                print(*(table_text(str(cell)) for cell in cells), sep="\t", flush=True)
