"""Finding and opening input files, compressed or not."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from skaspf.io._errors import ReadError, StrPath

COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
STRUCTURE_SUFFIX = re.compile(r"\.(pdb\d*|ent|cif|mmcif|pdbx)", re.IGNORECASE)
SEQUENCE_SUFFIX = re.compile(r"\.(fasta|fas?|faa|fsa|seq|pep)", re.IGNORECASE)
INPUT_SUFFIX = re.compile(f"{STRUCTURE_SUFFIX.pattern}|{SEQUENCE_SUFFIX.pattern}")
STATES_SUFFIX = ".states.fasta"
"""That of the files in which ``skaspf secondary`` writes states."""
ALIGNMENT_TITLE = re.compile(
    r"#\s*STOCKHOLM|CLUSTAL|(?![>;#]).*multiple\ssequence\salignment|KALIGN\s\(", re.IGNORECASE
)

_STRUCTURE_LINE = re.compile(r"data_|(ATOM|HETATM) *\d+ |(HEADER|REMARK|CRYST1|SEQRES|MODEL|TITLE|COMPND|EXPDTA) {2}")
_SNIFFED_LINES = 2000


def split_name(path: StrPath) -> tuple[str, str]:
    """Return a file's stem and its suffix in lower case, whether or not it is compressed.

    >>> split_name("structures/1ABC.PDB.gz")
    ('1ABC', '.pdb')
    """
    stem, suffix = os.path.splitext(COMPRESSION.sub("", os.path.basename(path)))  # noqa: PTH119, PTH122
    return stem, suffix.lower()


def find_files(paths: StrPath | Iterable[StrPath], suffix: re.Pattern[str]) -> list[Path]:
    """Return the named files and, in sorted order, the files with a matching suffix below the named folders."""
    files = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(path).expanduser()
        found = []
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            wanted = (name for name in names if not name.startswith(".") and suffix.fullmatch(split_name(name)[1]))
            found += [Path(folder, name) for name in wanted if not name.endswith(STATES_SUFFIX)]
        files += sorted(found) or [path]  # a folder with nothing to read fails in its turn, like any bad file
    if not files:
        raise ValueError("the list of files is empty; give at least one file or folder")
    return files


def find_structures(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return the files that `read_proteins` would read.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, which are taken whatever their names, and folders, which are searched at any depth for ``.pdb``,
        ``.ent``, ``.cif`` and ``.mmcif`` files in either case, compressed or not. Hidden files are passed over.
    """
    return find_files(paths, STRUCTURE_SUFFIX)


def find_inputs(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return what `find_structures` returns, and the FASTA files of the folders, too."""
    return find_files(paths, INPUT_SUFFIX)


@contextmanager
def open_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it, and name the file in whatever goes wrong while it is read."""
    from xopen import xopen

    try:
        with xopen(os.path.expanduser(path), "rb", threads=0) as stream:  # noqa: PTH111
            yield stream
    except FileNotFoundError:
        raise FileNotFoundError(f"{path}: there is no such file; check the path") from None
    except IsADirectoryError:
        problem = "this is a folder, not a file; name a file in it"
        if find_inputs(path) == [Path(path)]:
            problem = "this folder holds no .pdb, .ent, .cif or .fasta file; name the files, or another folder"
        raise ReadError(path, problem) from None
    except Exception as error:
        # Each decompressor that xopen may choose has errors of its own.
        if isinstance(error, ValueError | MemoryError):
            raise
        if reason := getattr(error, "strerror", None):
            raise ReadError(path, f"cannot be opened ({reason}); check the path and its permissions") from None
        raise ReadError(path, f"the compressed file is damaged ({error}); copy or download it again") from None


def not_text(path: StrPath) -> ReadError:
    if option := {".joblib": "--model", ".npz": "--prediction", ".npy": "--prediction"}.get(split_name(path)[1]):
        return ReadError(path, f"this is no sequence or structure; on the command line it follows {option}")
    return ReadError(path, "this is not a plain text file; save it as UTF-8 text")


def numbered_lines(path: StrPath, *, keep_tabs: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the lines of a text file that are not blank, stripped, with their numbers.

    `keep_tabs` leaves the leading tabs, which in a table are empty cells.
    """
    with open_binary(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", "replace") as text:
        for number, raw in enumerate(text, 1):
            # Joined files carry their byte-order marks along, and MMseqs2 ends each alignment with a NUL.
            if line := raw.strip().strip("\0\ufeff\x1a"):
                if "\0" in line:
                    raise not_text(path)
                yield number, (raw.rstrip() if keep_tabs and raw[0] == "\t" else line)


def file_kind(path: StrPath) -> Literal["structure", "sequences", "alignment", "profile"]:
    """Tell which reader a file is for, from its extension and its first lines.

    A FASTA file counts as an alignment if it has gaps, or is named like one (``.a3m``, ``.afa``).
    """
    suffix = split_name(path)[1]
    if STRUCTURE_SUFFIX.fullmatch(suffix):
        return "structure"
    is_fasta = False
    for number, line in numbered_lines(path):
        is_fasta |= line.startswith(">")
        if not is_fasta and _STRUCTURE_LINE.match(line):
            return "structure"
        if not is_fasta and ("position-specific" in line or line.split()[:4] == list("ARND")):
            return "profile"
        if ALIGNMENT_TITLE.match(line) or (line[0] not in ">;#" and "-" in line):
            return "alignment"
        if number > _SNIFFED_LINES:
            break
    return "alignment" if suffix in (".a2m", ".a3m", ".afa", ".aln", ".sto", ".stk") else "sequences"
