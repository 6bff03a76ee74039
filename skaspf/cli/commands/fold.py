"""``skaspf fold``."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import chain as concatenate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_folder, iter_queries
from skaspf.cli.models import choose_model
from skaspf.cli.options import Chain, Jobs, Library, Method, Model, OutputFolder, Queries, Settings

if TYPE_CHECKING:
    from skaspf import Protein


class ModelFormat(StrEnum):
    pdb = "pdb"
    cif = "cif"


def _read_evidence(path: Path, protein: "Protein") -> dict[str, Any]:
    from skaspf.io import read_prediction

    prediction = read_prediction(path, protein)
    known = prediction.distance_map() if prediction.distogram is None else prediction.distogram
    if known is None:
        raise ValueError(f"{path} holds only contacts; a model needs distances, as in npy, npz or RR mode 2")
    return {"distance_map": known, "sequence": protein}


def _predict_evidence(estimator: Any, queries: "Iterator[Protein]", batch: Batch) -> Iterator[dict[str, Any]]:
    from skaspf.geometry._refiner import as_refiner

    for protein in queries:
        try:
            refiner, X = as_refiner(estimator, [protein])
            yield from refiner._evidence(X)
        except (ImportError, OSError):  # the estimator is at fault, and would fail for every protein
            raise
        except Exception as error:
            batch.fail(error, protein.id)


def _build_or_blame(options: dict[str, Any], evidence: dict[str, Any]) -> tuple[str, Any]:
    """Return a protein's name, and its model or what went wrong."""
    from skaspf.geometry import build_model

    try:
        return evidence["sequence"].id, build_model(**evidence | options)
    except Exception as error:
        return evidence["sequence"].id, error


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
    starts: Annotated[int | None, Option(metavar="N", min=1, help="Starting shapes to try; 3 by default.")] = None,
    chain: Chain = None,
    jobs: Jobs = -1,
) -> None:
    """Build 3D models from sequences.

    Distances are predicted as by skaspf predict. Each model has a backbone and Cβ atoms, with its confidence
    (expected lDDT, 0 to 100) in the B-factor column. Models are written as they come, and listed on standard output.
    """
    from skaspf.io import OutputNames, table_text
    from skaspf.io._writing import write_own_model
    from skaspf.model_selection import map_batches

    if prediction and (model or method or library or settings):
        raise ValueError("--prediction holds the distances already; give it without a model, method or library")
    check_output_folder(output)
    options = {"n_starts": starts} if starts else {}

    with Batch() as batch:
        queries = iter_queries(inputs, batch, chain=chain)
        if (first := next(queries, None)) is None:  # before the estimator, which may take long to load
            return
        if prediction is None:
            estimator = choose_model(model, library, batch, method=method, settings=settings, jobs=jobs)
            evidence = _predict_evidence(estimator, concatenate([first], queries), batch)
        elif next(queries, None) is None:
            evidence = iter([_read_evidence(prediction, first)])
        else:
            raise ValueError("--prediction is for one protein; give only its sequence")

        names, header = OutputNames(output), "id\tlength\tconfidence\tfiles\n"
        for name, built in console.progress(map_batches(_build_or_blame, options, evidence, n_jobs=jobs), "Folding"):
            with batch.item(name):
                if isinstance(built, Exception):
                    raise built
                write_own_model(built, path := names(name, f".{format}"))
                cells = name, len(built), f"{built.confidence.mean():.2f}", path
                print(header + "\t".join(table_text(str(cell)) for cell in cells), flush=True)
                header = ""
