"""From the paths on the command line to proteins."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from skaspf.cli import console
from skaspf.cli.batch import Batch

if TYPE_CHECKING:
    from skaspf import Protein

# Strict enough that a mistyped folder name is reported as missing, not predicted.
_TYPED_SEQUENCE = re.compile(r"([ACDEFGHIKLMNPQRSTVWYX]{10,}|[A-Za-z\s]{30,})\*?")


def read_structures(paths: list[Path], batch: Batch, *, chain: str | None = None) -> "list[Protein]":
    """Return the distinct chains of structure files and folders. Files that fail are reported to `batch`.

    Our own models are no evidence, so those that merely lie in a folder are passed over.
    """
    from skaspf.io import find_structures, read_proteins
    from skaspf.io._writing import is_own_model

    found, named = find_structures(paths), {path.expanduser() for path in paths}
    files = [file for file in found if file in named or not is_own_model(file)]
    if not files:
        raise ValueError("these folders hold only models that skaspf built; to use them anyway, name the files")
    if len(files) < len(found):
        console.note(f"Passing over models that skaspf built: {len(found) - len(files):,}.")
    return read_proteins(
        files, chain=chain, on_error=batch.fail, progress=lambda each: console.progress(each, "Reading")
    )


def _read_queries(path: Path, batch: Batch, chain: str | None) -> "Iterator[Protein]":
    from skaspf.core.samples import as_protein
    from skaspf.io import ReadError, file_kind, iter_sequences, read_proteins
    from skaspf.io._files import SEQUENCE_SUFFIX, split_name

    if _TYPED_SEQUENCE.fullmatch(text := str(path)) and not os.path.lexists(path):
        yield as_protein(text, f"{text[:8].upper()}_{zlib.crc32(text.encode()):08x}")
        return
    kind = file_kind(path) if path.is_file() else "sequences"  # a pipe can be read only once
    if kind == "structure":
        yield from read_proteins(path, chain=chain)
    elif kind == "sequences" or SEQUENCE_SUFFIX.fullmatch(split_name(path)[1]):
        yield from iter_sequences(path, on_error=batch.fail)
    else:
        raise ReadError(path, f"this command takes no {kind}; give the query's own sequence as FASTA")


def iter_queries(paths: list[Path], batch: Batch, *, chain: str | None = None) -> "Iterator[Protein]":
    """Yield one by one the proteins of FASTA files, structures, folders and typed sequences. Failures go to `batch`."""
    from skaspf.io import find_inputs

    for path in find_inputs(paths):
        with batch.item(path):
            yield from _read_queries(path, batch, chain)


def _kind_suffix(path: Path) -> str | None:
    """Return a path's suffix if it is that of a structure, sequences or a saved model."""
    from skaspf.io._files import INPUT_SUFFIX, split_name

    suffix = split_name(path)[1]
    return suffix if INPUT_SUFFIX.fullmatch(suffix) or suffix == ".joblib" else None


def check_output_folder(output: Path) -> None:
    """Raise if `output` is a file, or is named like one."""
    from skaspf.io import PREDICTION_FORMATS

    if not output.is_dir() and (
        output.exists() or _kind_suffix(output) or output.suffix in PREDICTION_FORMATS.values()
    ):
        raise ValueError(f"{output} is a file, or named like one; give --output a folder for each protein's files")


def check_output_file(output: Path, example: str, *inputs: Path | None) -> None:
    """Raise, before any long work, if `output` cannot be written, or would replace an input or another kind of file."""
    is_input = output.resolve() in [path.resolve() for path in inputs if path]
    suffix = _kind_suffix(output)
    if is_input or output.is_dir() or (suffix and not example.endswith(suffix)):
        raise ValueError(f"{output} is a folder, an input or of another kind; give --output a file such as {example}")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not output.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"{output} cannot be written, as {folder} is no folder open to you; choose another place")
