"""``skaspf evaluate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_file, read_structures
from skaspf.cli.models import choose_model, new_estimator, without_wrappers
from skaspf.cli.options import (
    Chain,
    Cutoff,
    Jobs,
    Library,
    MapMethod,
    Method,
    MinSeparation,
    Model,
    Scheduler,
    Settings,
    Structures,
)

if TYPE_CHECKING:
    import numpy as np

    from skaspf.cli.held_out import Trial

_LENGTH_CLASSES = {"all": (0, 1e9), "L < 150": (0, 150), "150 <= L < 300": (150, 300), "L >= 300": (300, 1e9)}
_COLUMNS = ("recall", "precision", "guessing", "accuracy", "specificity", "mcc", "top_l_long", "lddt", "mae")


def evaluate(
    structures: Structures,
    method: Method = None,
    model: Model = None,
    library: Library = None,
    settings: Settings = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write each chain's scores here, as TSV.")
    ] = None,
    identity: Annotated[
        float, Option(metavar="SHARE", help="Chains this identical, above 0 and up to 1, are relatives.")
    ] = 0.3,
    keep_relatives: Annotated[
        bool, Option("--keep-relatives", help="Hold out only identical chains, which inflates the scores.")
    ] = False,
    folds: Annotated[
        int | None, Option(metavar="N", min=2, help="Hold groups out in this many folds, not one at a time.")
    ] = None,
    cutoff: Cutoff = 8.0,
    min_separation: MinSeparation = 7,
    chain: Chain = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Score a method on structures, with each chain's relatives held out.

    By default the paper's method (fragments) is cross-validated on the structures. With --model or --library the
    structures are a test set, and a chain that has relatives in the library is predicted without them.
    """
    import numpy as np

    from skaspf.cli.held_out import Trial, library_of
    from skaspf.model_selection import homology_groups

    if not cutoff > 0:
        raise ValueError(f"--cutoff must be a positive distance in Å, not {cutoff}")
    if output:
        check_output_file(output, "scores.tsv", model, *structures)
    method = method or (None if model else MapMethod.fragments)
    with Batch() as batch:
        if model or library or method == MapMethod.distogram:
            estimator = choose_model(model, library, batch, method=method, settings=settings, jobs=jobs)
            estimator, proteins = without_wrappers(estimator, read_structures(structures, batch, chain=chain))
            proteins, known = list(proteins), library_of(estimator)
        else:
            estimator = new_estimator(method or MapMethod.fragments, settings, jobs)
            proteins = known = read_structures(structures, batch, chain=chain)

        everything = proteins if known is proteins else proteins + known
        with console.working("Grouping relatives"):
            if keep_relatives:
                labels = np.unique(np.array([p.sequence for p in everything], object), return_inverse=True)[1]
            else:
                labels = homology_groups(everything, identity=identity, n_jobs=jobs)
        groups, known_groups = labels[: len(proteins)], labels[len(labels) - len(known) :]
        trial = Trial(estimator, proteins, groups, known, known_groups, cutoff, min_separation)
        rows, protocol = trial.run(folds, jobs, scheduler)

        grouping = "RELATIVES LEFT IN" if keep_relatives else f"{len(set(groups)):,} groups at {identity:.0%} identity"
        console.say(f"{type(estimator).__name__} on {len(proteins):,} chains ({grouping}), {protocol}")
        console.say(f"Contacts are under {cutoff:g} Å at separation {min_separation} or more; counts are pooled.\n")
        lengths = np.array([len(protein) for protein in proteins])
        classes = {name: rows[(low <= lengths) & (lengths < high)] for name, (low, high) in _LENGTH_CLASSES.items()}
        table = [(name, len(part), *_summary(part)) for name, part in classes.items() if len(part)]
        console.table(("set", "chains", *_COLUMNS), table)
        if output:
            _write_scores(trial, rows, output)


def _summary(rows: "np.ndarray") -> list[float]:
    """Return the `_COLUMNS` of some chains: contact counts pooled, and the other measures averaged."""
    import numpy as np

    from skaspf.cli.held_out import MAP_MEASURES
    from skaspf.metrics import scores_from_counts

    counts = rows[:, :4]
    if not counts.any():
        return [np.nan] * len(_COLUMNS)
    scores: dict[str, Any] = scores_from_counts(counts)
    scores["guessing"] = counts[:, 2:].sum() / counts.sum()
    scores.update(zip(MAP_MEASURES, np.ma.masked_invalid(rows[:, 4:]).mean(axis=0).filled(np.nan), strict=True))
    return [float(scores[name]) for name in _COLUMNS]


def _write_scores(trial: "Trial", rows: "np.ndarray", path: Path) -> None:
    from skaspf.io import atomic_write, table_text

    with atomic_write(path) as file:
        print("id", "length", "group", *_COLUMNS, sep="\t", file=file)
        for protein, group, row in zip(trial.proteins, trial.groups, rows, strict=True):
            scores = (f"{value:.4f}" for value in _summary(row[None]))
            print(table_text(protein.id), len(protein), group, *scores, sep="\t", file=file)
