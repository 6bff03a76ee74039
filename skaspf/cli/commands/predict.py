"""``skaspf predict``."""

from itertools import chain as concatenate
from pathlib import Path
from typing import Annotated

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_folder, iter_queries, read_structures
from skaspf.cli.models import choose_model
from skaspf.cli.options import (
    Chain,
    Jobs,
    Library,
    Method,
    Model,
    OutputFolder,
    Queries,
    Scheduler,
    Settings,
    format_names,
)


def predict(
    inputs: Queries,
    output: OutputFolder = Path("predictions"),
    model: Model = None,
    method: Method = None,
    library: Library = None,
    settings: Settings = None,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="NAMES", help="npy (the default), rr, rr2, psicov, ccmpred, npz, tsv; or several."),
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", min=1, help="In formats that list pairs, write only the N likeliest contacts.")
    ] = None,
    plot: Annotated[bool, Option("--plot", help="Draw the distance and contact maps as PNG.")] = False,
    report: Annotated[bool, Option("--report", help="Write an HTML page with the maps and a 3D model.")] = False,
    truth: Annotated[
        Path | None, Option(metavar="PATH", help="True structures, which --plot and --report compare with.")
    ] = None,
    chain: Chain = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Predict distance maps from sequences.

    Without --model or --method, the pretrained language model predicts, helped by the templates of any --library.
    Results are written as they come, and listed on standard output.
    """
    from joblib import effective_n_jobs

    from skaspf.cli.predictions import save_picture, stream_results, true_structure
    from skaspf.io import PREDICTION_FORMATS, OutputNames, table_text, write_prediction
    from skaspf.metrics import unwrap
    from skaspf.model_selection import on_cluster

    formats = format_names(formats or ["npy"], PREDICTION_FORMATS)
    if top and set(formats) <= {"npy", "npz", "ccmpred"}:
        raise ValueError("--top is for the formats that list pairs; add --format rr, rr2, psicov or tsv")
    if truth and not (plot or report):
        raise ValueError("--truth is for --plot and --report; add one, or use skaspf score for the figures alone")
    check_output_folder(output)

    with Batch() as batch:
        queries = iter_queries(inputs, batch, chain=chain)
        if (first := next(queries, None)) is None:  # before the model, which may take long to load
            return
        structures = read_structures([truth], batch, chain=chain) if truth else []
        estimator = choose_model(model, library, batch, method=method, settings=settings, jobs=1 if scheduler else jobs)
        output.mkdir(parents=True, exist_ok=True)
        names = OutputNames(output)
        # A report asks the estimator again, which remembers only its last batch. The others that have distograms
        # are slow enough to show progress a protein a core, whereas the fragments gain from large batches.
        at_once = 1 if report else 1000
        if not report and hasattr(estimator, "predict_distogram"):
            at_once = effective_n_jobs(getattr(estimator, "n_jobs", 1))

        with on_cluster(scheduler, estimator):
            results = stream_results(estimator, concatenate([first], queries), formats, batch, at_once=at_once)
            for k, result in enumerate(console.progress(results, "Predicting")):
                protein, prediction, confidence = result
                stem = output / names.stem(protein.id)
                with batch.item(protein.id):
                    paths = [f"{stem}{PREDICTION_FORMATS[name]}" for name in formats]
                    for path, name in zip(paths, formats, strict=True):
                        write_prediction(prediction, path, name, top=top)
                    known = protein if protein.observed.any() else None
                    if structures:
                        with batch.item(protein.id):
                            known = true_structure(result, structures)
                    if plot:
                        paths.append(f"{stem}.png")
                        save_picture(prediction, known, Path(paths[-1]))
                    if report:
                        from skaspf.report import write_report

                        paths.append(f"{stem}.html")
                        write_report(protein, unwrap(estimator, [protein])[0], paths[-1], truth=known)
                    cells = protein.id, len(protein), "" if confidence is None else f"{confidence:.2f}", " ".join(paths)
                    print("id\tlength\tconfidence\tfiles\n" * (k == 0), end="")
                    print(*(table_text(str(cell)) for cell in cells), sep="\t", flush=True)
