"""``skaspf secondary``."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_folder, iter_queries, read_structures
from skaspf.cli.models import configure
from skaspf.cli.options import Chain, Jobs, Library, Model, Settings, format_names

if TYPE_CHECKING:
    import numpy as np

    from skaspf import Protein
    from skaspf.io import OutputNames

_CLASSIFIERS = {
    "chou-fasman": "ChouFasmanClassifier",
    "gor": "GORClassifier",
    "neighbors": "NeighborsClassifier",
    "network": "WindowNetworkClassifier",
    "phd": "PHDClassifier",
    "language-model": "LanguageModelClassifier",
}
_FOR_A_LIBRARY: dict[str, dict[str, Any]] = {"chou-fasman": {"init": None}, "language-model": {"init": "pretrained"}}
_FORMATS = ("ss2", "fasta", "png")
_SEARCHED_AT_ONCE = 256  # queries that share one pass over the database

StateMethod = StrEnum("StateMethod", {name: name for name in _CLASSIFIERS})  # type: ignore[misc]
Reduction = StrEnum("Reduction", "dssp stride define jpred none")


def secondary(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Structures, FASTA files, alignments, PSI-BLAST matrices, or a sequence."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Write files here, besides printing the states.")
    ] = None,
    formats: Annotated[
        list[str] | None, Option("--format", metavar="NAMES", help="ss2 and fasta (the default), png; or several.")
    ] = None,
    method: Annotated[
        StateMethod | None,
        Option(help="By default phd, or neighbors with --library. language-model is the most accurate."),
    ] = None,
    model: Model = None,
    library: Library = None,
    settings: Settings = None,
    database: Annotated[
        Path | None, Option(metavar="FASTA", help="Make profiles from the homologues in these sequences.")
    ] = None,
    alignment: Annotated[
        bool, Option("--alignment", help="Read FASTA files as alignments, even without gaps.")
    ] = False,
    query: Annotated[
        str | None, Option(metavar="NAME", help="The row of an alignment to predict, or its sequence.")
    ] = None,
    plot: Annotated[bool, Option("--plot", help="Draw the states as PNG too.")] = False,
    predict: Annotated[bool, Option("--predict", help="Predict for structures too, and score that.")] = False,
    reduction: Annotated[
        Reduction | None, Option(help="How eight states become three: dssp by default, and none keeps eight.")
    ] = None,
    chain: Chain = None,
    jobs: Jobs = -1,
) -> None:
    """Assign secondary structure to structures, or predict it for sequences and alignments."""
    from skaspf.io import OutputNames

    if output:
        check_output_folder(output)
    elif formats or plot:
        raise ValueError("--format and --plot choose the files to write; name their folder with --output")
    if model and (method or library or settings or reduction):
        raise ValueError("a saved --model has its own method, library, settings and reduction; give it without those")
    wanted = format_names(formats or ["ss2", "fasta"], _FORMATS) + ["png"] * plot
    warn = cache(console.warn)
    predict = predict or any((method, model, library, settings, database))
    names = None if output is None else OutputNames(output)
    reduced_by = None if reduction == Reduction.none else str(reduction or "dssp")

    with Batch() as batch:
        name = method or ("neighbors" if library else "phd")
        chosen = cache(lambda: _load(model) if model else _prepare(name, reduced_by, settings, library, batch, jobs))
        proteins = _read(inputs, batch, chain, query, alignment or query is not None)
        for protein in console.progress(_with_profiles(proteins, database, jobs), "Secondary structure"):
            classifier = chosen() if predict or protein.coordinates is None else None
            with batch.item(protein.id):
                result = _Result.of(protein, classifier, reduced_by)
                if (library or model) and result.observed:
                    warn("nothing is held out here: Q3 is too high for a chain that was trained on, or its relative")
                if names:
                    result.write(names, wanted)
                console.say(f">{result.header}\n{result.states}")


def _prepare(
    method: str,
    reduction: str | None,
    settings: list[str] | None,
    library: list[Path] | None,
    batch: Batch,
    jobs: int | None,
) -> Any:
    """Return a method's classifier: trained on the library if there is one, and else with shipped parameters."""
    import skaspf.secondary

    kind = getattr(skaspf.secondary, _CLASSIFIERS[method])
    if library:
        classifier = kind(**_FOR_A_LIBRARY.get(method, {}))
        proteins = read_structures(library, batch)
        with console.working(f"Fitting on {len(proteins):,} chains"):
            return configure(classifier.set_params(reduction=reduction), settings, jobs).fit(proteins)
    if not hasattr(kind, "pretrained"):
        raise ValueError(f"--method {method} predicts from known structures; give them with --library")
    if reduction is None and not kind._predicts_eight_states:
        raise ValueError("eight states are predicted by --method language-model alone")
    if reduction != "dssp" and method in ("gor", "network", "phd"):
        raise ValueError(f"shipped parameters use the dssp reduction; for {reduction}, train on a --library")
    classifier = configure(kind.pretrained().set_params(reduction=reduction), settings, jobs)
    if classifier._learns():
        raise ValueError("these settings need structures to learn from; give them with --library")
    return classifier._start()


def _load(path: Path) -> Any:
    from skaspf.io import load_model
    from skaspf.metrics._scorer import wrapped_steps

    model = load_model(path)
    last = wrapped_steps(model)[-1]
    if not hasattr(last, "predict_chain"):
        raise ValueError(f"{path} holds a {type(last).__name__}; give a saved classifier of skaspf.secondary")
    return model


def _read(paths: list[Path], batch: Batch, chain: str | None, query: str | None, aligned: bool) -> "Iterator[Protein]":
    """Yield the queries, among which an alignment or a PSI-BLAST matrix is one protein with a profile."""
    from skaspf.io import file_kind, find_inputs, read_profiled_protein

    for path in find_inputs(paths):
        with batch.item(path):
            kind = file_kind(path) if os.path.isfile(path) else None  # noqa: PTH113
            if kind in ("alignment", "profile") or (aligned and kind == "sequences"):
                yield read_profiled_protein(path, query)
            else:
                yield from iter_queries([path], batch, chain=chain)


def _with_profiles(proteins: "Iterator[Protein]", database: Path | None, jobs: int | None) -> "Iterator[Protein]":
    """Search the database, if there is one, for the proteins that have no profile yet."""
    from skaspf.secondary import ProfileSearch

    if database is None:
        yield from proteins
        return
    search = ProfileSearch(database, n_jobs=jobs).fit()
    while chunk := list(islice(proteins, _SEARCHED_AT_ONCE)):
        lone = [protein for protein in chunk if protein.profile is None]
        found = iter(search.transform(lone) if lone else ())
        yield from (next(found) if protein.profile is None else protein for protein in chunk)


@dataclass
class _Result:
    """One chain's assigned states, its predicted ones, or both."""

    protein: "Protein"
    reduction: str | None
    source: str
    observed: str | None
    predicted: str | None = None
    probabilities: "np.ndarray | None" = None

    @classmethod
    def of(cls, protein: "Protein", model: Any, reduction: str | None) -> "_Result":
        from skaspf.metrics import unwrap
        from skaspf.secondary._assign import assign_with_source

        if model is None:
            states, source = assign_with_source(protein, reduction)
            return cls(protein, reduction, f"assigned from {source}", states)
        classifier, (query,) = unwrap(model, [protein])
        observed = None if protein.coordinates is None else classifier.observed_states(protein)[0]
        source = f"predicted by {type(classifier).__name__}"
        return cls(protein, classifier.reduction, source, observed, *classifier.predict_chain(query))

    @property
    def states(self) -> str:
        return self.predicted or self.observed or ""

    @property
    def header(self) -> str:
        from skaspf.metrics import q3_score

        text = f"{self.protein.id} {self.source}, " + (f"{self.reduction} reduction" if self.reduction else "8 states")
        if self.observed and self.predicted:
            share = q3_score(self.observed, self.predicted, reduction=self.reduction)
            text += f", Q{3 if self.reduction else 8} {share:.1%}"
        return text

    def write(self, names: "OutputNames", formats: list[str]) -> None:
        from skaspf.core.states import reduce_probabilities, reduce_states
        from skaspf.io import atomic_write, write_fasta, write_ss2
        from skaspf.io._files import STATES_SUFFIX

        stem = names.folder / names.stem(self.protein.id)
        if "fasta" in formats:
            write_fasta([(self.header, self.states)], f"{stem}{STATES_SUFFIX}")  # never the name of an input
        if "ss2" in formats:
            scores = None if self.probabilities is None else reduce_probabilities(self.probabilities)
            write_ss2(self.protein.sequence, reduce_states(self.states), scores, f"{stem}.ss2")
        if "png" in formats:
            from matplotlib.figure import Figure

            from skaspf.plotting import SecondaryStructureDisplay

            figure = Figure(figsize=(10, 2.8), layout="constrained")
            SecondaryStructureDisplay(
                self.observed,
                self.predicted,
                probabilities=self.probabilities,
                name=self.protein.id,
                reduction=self.reduction or "dssp",
            ).plot(figure.subplots())
            with atomic_write(f"{stem}.states.png", "wb") as file:
                figure.savefig(file, format="png", dpi=150)
