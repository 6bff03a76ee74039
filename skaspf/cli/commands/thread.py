"""``skaspf thread``"""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_folder, iter_queries, read_structures
from skaspf.cli.models import configure, innermost
from skaspf.cli.options import Chain, Jobs, Library, Model, Queries, Settings

if TYPE_CHECKING:
    from skaspf import Protein
    from skaspf.io import OutputNames
    from skaspf.templates import Hit, Threader

_WIDTH = 60
_COLUMNS = "rank template score evalue identity coverage query_range template_range".split()  # noqa: SIM905


class ThreadMethod(StrEnum):
    sequence = "sequence"
    profile = "profile"
    contacts = "contacts"
    tree = "tree"
    embedding = "embedding"


class StructureFormat(StrEnum):
    pdb = "pdb"
    cif = "cif"


def _threader(
    model: Path | None, library: list[Path] | None, method: str | None, settings: list[str] | None, batch: Batch
) -> "Threader":
    from skaspf.io import load_model
    from skaspf.templates import Threader

    if model is not None:
        if library or method or settings:
            raise ValueError("a saved --model has its own method, library and settings; give it without those options")
        saved = innermost(load_model(model))
        if not isinstance(threader := getattr(saved, "threader_", saved), Threader):
            raise ValueError(f"{model} holds no templates; make one with skaspf train --method templates")
        return threader
    if not library:
        raise ValueError("threading needs known structures; give them with --library, or a saved --model")
    threader = configure(Threader(str(method)) if method else Threader(), settings)
    templates = read_structures(library, batch)
    with console.working(f"Preparing {len(templates):,} templates"):
        return threader.fit(templates)


def _number(protein: "Protein", position: int) -> str:
    return f"{protein.residue_numbers[position]}{protein.insertion_codes[position]}"


def _row(rank: int, hit: "Hit") -> list[Any]:
    sides = zip((hit.query, hit.template), hit.alignment.pairs.T, strict=True)
    ranges = [f"{_number(protein, aligned[0])}..{_number(protein, aligned[-1])}" for protein, aligned in sides]
    return [rank, hit.template.id, hit.score, f"{hit.evalue:.2g}", hit.identity, hit.coverage, *ranges]


def _alignment_lines(hit: "Hit") -> Iterator[str]:
    """Yield the alignment in blocks, with each protein's own residue numbers and a bar between identical residues."""
    rows, (i, j) = hit.gapped(), hit.alignment.pairs[0]
    for start in range(0, len(rows[0]), _WIDTH):
        upper, lower = (row[start : start + _WIDTH] for row in rows)
        yield f"query    {_number(hit.query, i):>6} {upper}"
        yield " " * 16 + "".join("|" if a == b != "X" else " " for a, b in zip(upper, lower, strict=True)).rstrip()
        yield f"template {_number(hit.template, j):>6} {lower}\n"
        i, j = i + len(upper.replace("-", "")), j + len(lower.replace("-", ""))


def _show(query: "Protein", hits: "list[Hit]", n_alignments: int, exact: bool) -> None:
    console.table(_COLUMNS, [_row(*ranked) for ranked in enumerate(hits, 1)], f"{query.id} ({len(query)} residues)")
    if not any(hit.significant for hit in hits):
        console.say("No hit is significant (E-value <= 0.01): the library may not hold this fold.")
    if exact and (unproven := [hit.template.id for hit in hits if not hit.optimal]):
        console.say(f"Not proven optimal: {', '.join(unproven)}")
    console.say()
    for rank, hit in enumerate(hits[:n_alignments], 1):
        console.say("\n".join([f"{rank}. {hit.template.id}", *_alignment_lines(hit)]))


def _write(query: "Protein", hits: "list[Hit]", names: "OutputNames", n_models: int, suffix: str) -> None:
    from skaspf.io import atomic_write, table_text
    from skaspf.io._writing import write_own_model

    with atomic_write(table := names(query.id, ".hits.tsv")) as file:
        print(*_COLUMNS, "optimal", "query_row", "template_row", sep="\t", file=file)
        for rank, hit in enumerate(hits, 1):
            row = [*_row(rank, hit), hit.optimal, *hit.gapped()]
            print(*(f"{v:.3f}" if isinstance(v, float) else table_text(str(v)) for v in row), sep="\t", file=file)
    for rank, hit in enumerate(hits[:n_models], 1):
        write_own_model(hit.model(), table.with_name(f"{table.name.removesuffix('.hits.tsv')}.hit{rank}.{suffix}"))


def thread(
    inputs: Queries,
    library: Library = None,
    model: Model = None,
    method: Annotated[ThreadMethod | None, Option(help="How to score a fit; profile by default.")] = None,
    hits: Annotated[int, Option(metavar="N", min=1, help="Hits to list.")] = 10,
    alignments: Annotated[int, Option(metavar="N", min=0, help="Alignments to print.")] = 3,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Also write the hits and models here.")
    ] = None,
    models: Annotated[int, Option(metavar="N", min=0, help="Hits whose coordinates --output writes as models.")] = 1,
    format: Annotated[StructureFormat, Option(help="The format of the models.")] = StructureFormat.pdb,
    chain: Chain = None,
    settings: Settings = None,
    jobs: Jobs = -1,
) -> None:
    """Find the known structures that each sequence fits, and print the hits and alignments."""
    from joblib import Parallel, delayed

    from skaspf.io import OutputNames

    if models > (hits if output else 1):
        raise ValueError("--models needs a folder as --output, and at least as many --hits")
    if output:
        check_output_folder(output)
    with Batch() as batch:
        threader = _threader(model, library, method, settings, batch)
        names = OutputNames(output) if output else None

        def search(query: "Protein") -> "tuple[Protein, list[Hit] | Exception]":
            try:
                return query, threader.search(query, hits)
            except (ValueError, MemoryError) as error:
                return query, error

        tasks = (delayed(search)(query) for query in iter_queries(inputs, batch, chain=chain))
        for query, found in console.progress(
            Parallel(jobs, prefer="threads", return_as="generator")(tasks), "Threading"
        ):
            with batch.item(query.id):
                if isinstance(found, Exception):
                    raise found
                _show(query, found, alignments, exact=threader.method == "tree")
                if names:
                    _write(query, found, names, models, format)
