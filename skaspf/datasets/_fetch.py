"""Downloading entries of the Protein Data Bank into a cache."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from skaspf.core.cache import cache_folder
from skaspf.core.protein import Protein
from skaspf.io import ReadError, atomic_write, find_structures, read_proteins
from skaspf.io._errors import OnError, StrPath, each_outcome, survivors
from skaspf.io._files import split_name
from skaspf.io._structures import without_copies

RCSB = "https://files.rcsb.org/download"

_ID = re.compile(r"(\d[a-z0-9]{3}|pdb_[a-z0-9]{8})(?:[_:.](\S+))?", re.IGNORECASE | re.ASCII)
_CONNECTIONS = 4


def _parse_id(text: str) -> tuple[str, str | None]:
    if not (found := _ID.fullmatch(str(text).strip())):
        raise ValueError(f"{text!r} is not a PDB id; give one like '1A8O', or '1A8O_A' for a single chain")
    return found[1].lower(), found[2]


def _get(urls: list[str], timeout: float) -> bytes:
    """Return the content of the first address that exists."""
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        with urlopen(urls[0], timeout=timeout) as response:
            return response.read()
    except HTTPError as error:
        error.close()
        if error.code != 404 or len(urls) == 1:
            raise
    return _get(urls[1:], timeout)


def _download(entry: str, *, mirror: str, cache: Path, timeout: float) -> Path:
    """Return an entry's file in the cache, to which only a whole mmCIF file is ever added."""
    from http.client import HTTPException

    path = cache / f"{entry}.cif.gz"
    if path.exists():
        return path
    names = [f"{name}{suffix}" for suffix in (".cif.gz", ".cif") for name in dict.fromkeys((entry, entry.upper()))]
    try:
        content = _get([f"{mirror.rstrip('/')}/{name}" for name in names], timeout)
        content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, HTTPException, EOFError, zlib.error) as error:
        problem = f"cannot be downloaded from {mirror} ({error}); check the id and the network, or give a mirror"
        raise ReadError(entry.upper(), problem) from None
    if b"_atom_site." not in content:
        raise ReadError(entry.upper(), f"{mirror} sent no mmCIF coordinates; check the mirror, and any proxy")
    with atomic_write(path, "wb") as file:
        file.write(content)
    return path


def _in_folder(folder: Path) -> Callable[[str], Path]:
    """Return a function that finds an entry below a folder, as mmCIF if it has a choice."""
    if not folder.is_dir():
        raise ValueError(f"the mirror {folder} is neither a folder nor an http(s) address; check it")
    paths = sorted(find_structures(folder), key=lambda path: "cif" in split_name(path)[1])
    index = {split_name(path)[0].lower(): path for path in paths}

    def find(entry: str) -> Path:
        if path := index.get(entry) or index.get(f"pdb{entry}"):
            return path
        raise ReadError(entry.upper(), f"not in {folder}; add it as {entry}.cif or {entry}.pdb, gzipped or not")

    return find


def fetch_entries(
    ids: Iterable[str], copies: bool, mirror: StrPath | None, cache: StrPath | None, timeout: float, on_error: OnError
) -> list[list[Protein]]:
    """Return the chains of each entry that could be had."""
    from rich.console import Console
    from rich.progress import track

    wanted = list(dict.fromkeys(map(_parse_id, ids)))
    source = os.fspath(mirror or os.environ.get("SKASPF_PDB_MIRROR") or RCSB)
    if source.startswith(("http://", "https://")):
        folder = Path(cache).expanduser() if cache else cache_folder("pdb")
        find: Callable[[str], Path] = partial(_download, mirror=source, cache=folder, timeout=timeout)
    else:
        find = _in_folder(Path(source.removeprefix("file://")).expanduser())

    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        paths = {entry: pool.submit(find, entry) for entry in dict(wanted)}

        def read(request: tuple[str, str | None]) -> list[list[Protein]]:
            return [read_proteins(paths[request[0]].result(), copies, chain=request[1])]

        console = Console(stderr=True)
        shown = track(wanted, "Fetching", console=console, transient=True, disable=not console.is_terminal)
        return list(survivors(each_outcome(read, shown), on_error))
    finally:
        pool.shutdown(cancel_futures=True)


def fetch_pdb(
    ids: str | Iterable[str],
    *,
    copies: bool = False,
    mirror: StrPath | None = None,
    cache: StrPath | None = None,
    timeout: float = 30.0,
    on_error: OnError = "warn",
) -> list[Protein]:
    """Download entries of the Protein Data Bank as mmCIF, unless they are cached, and read their protein chains.

    Parameters
    ----------
    ids : str or iterable of str
        Such as ``"1A8O"``, or ``"1A8O_A"`` for one chain. One string may list several.
    copies : bool, default=False
        Whether to keep identical chains, as in `skaspf.io.read_proteins`.
    mirror : str or path, optional
        An address that serves ``<id>.cif.gz`` or ``<id>.cif``, or a folder of mmCIF or PDB files, which is read in
        place. By default ``$SKASPF_PDB_MIRROR``, or else RCSB.
    cache : path, optional
        The folder for downloads. By default ``pdb`` in ``$SKASPF_CACHE``, or in ``~/.cache/skaspf``.
    timeout : float, default=30.0
        How many seconds the server may stay silent.
    on_error : {"warn", "raise"} or callable, default="warn"
        What to do with an entry that fails: skip it with a warning that names it, stop, or skip it and pass the
        error to a function. If every entry fails, the last error is always raised.

    Returns
    -------
    list of Protein
        In the order of `ids`.
    """
    ids = ids.replace(",", " ").split() if isinstance(ids, str) else ids
    entries = fetch_entries(ids, copies, mirror, cache, timeout, on_error)
    proteins = [protein for chains in entries for protein in chains]
    return proteins if copies else without_copies(proteins)
