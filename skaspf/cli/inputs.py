"""From the paths on the command line to proteins."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from skaspf.cli import console
from skaspf.cli.batch import Batch

if TYPE_CHECKING:
    from skaspf import Protein


def read_structures(paths: list[Path], batch: Batch, *, chain: str | None = None) -> "list[Protein]":
    """Return the distinct chains of structure files and folders. Files that fail are reported to `batch`."""
    from skaspf.io import read_protein, read_proteins

    proteins = []
    for path in console.progress(paths, "Reading"):
        with batch.item(path):
            proteins += read_proteins(path) if chain is None else [read_protein(path, chain)]
    if not proteins:
        raise ValueError("no structure could be read")
    return proteins


def iter_queries(paths: list[Path], batch: Batch, *, chain: str | None = None) -> "Iterator[Protein]":
    """Yield one by one the proteins of sequence files, structure files and folders. Failures go to `batch`."""
    from skaspf.io import iter_sequences

    for path in paths:
        with batch.item(path):
            yield from iter_sequences(path)
