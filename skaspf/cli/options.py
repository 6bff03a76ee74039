"""The arguments and options that several commands share. Each command gives the default."""

import os
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


class MapMethod(StrEnum):
    distogram = "distogram"
    templates = "templates"
    fragments = "fragments"


def _limit_threads(jobs: int | None) -> int | None:
    if jobs == 0:
        raise BadParameter("give a number of cores, or -1 for all")
    if jobs and jobs > 0:  # PyTorch and NumPy are not loaded yet, and read this when they are
        os.environ.setdefault("OMP_NUM_THREADS", str(jobs))
    return jobs


def format_names(given: list[str], known: Collection[str]) -> list[str]:
    """Return the formats of ``--format``, which may be repeated or hold commas."""
    names = list(dict.fromkeys(name.strip().lower() for name in ",".join(given).split(",")))
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{unknown[0]!r} is no format; choose from {', '.join(known)}")
    return names


Queries = Annotated[
    list[Path], Argument(metavar="INPUT...", help="FASTA files, PDB or mmCIF files, folders of them, or a sequence.")
]
Structures = Annotated[list[Path], Argument(metavar="STRUCTURES...", help="PDB or mmCIF files, or folders of them.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where the results go.")]
Chain = Annotated[str | None, Option("--chain", metavar="ID", help="Read only this chain of each structure.")]
Model = Annotated[
    Path | None,
    Option("--model", "-m", metavar="FILE", help="A saved model. Loading one can run code, so it must be trusted."),
]
Method = Annotated[
    MapMethod | None,
    Option("--method", help="The language model's distogram, threaded templates, or the paper's nearest fragments."),
]
Library = Annotated[
    list[Path] | None,
    Option("--library", metavar="PATH", help="Known structures to draw on: a file or folder. Can be repeated."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter of the method's Python class. Can be repeated."),
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", callback=_limit_threads, help="Cores to use; -1 for all of them.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Share the work out on this Dask cluster.")
]
Cutoff = Annotated[float, Option("--cutoff", metavar="ANGSTROM", help="A contact is a distance under this.")]
MinSeparation = Annotated[
    int, Option("--min-separation", metavar="N", min=1, help="Pairs count from this far apart in the sequence.")
]
