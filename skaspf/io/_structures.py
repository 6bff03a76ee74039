"""Reading proteins from structure files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from skaspf.core.protein import Protein
from skaspf.io._chains import Chain, build_chains
from skaspf.io._coordinates import biopython_residues, read_residues
from skaspf.io._errors import OnError, ReadError, StrPath, each_outcome, survivors
from skaspf.io._files import find_structures, split_name


def _n_observed(protein: Protein) -> int:
    return int(protein.observed.sum())


def _numbered(protein: Protein) -> dict[tuple[int, str], str]:
    """Return the letter of each observed residue, by number and insertion code."""
    places = zip(protein.residue_numbers.tolist(), protein.insertion_codes.tolist(), strict=True)
    return {
        place: letter for place, letter, seen in zip(places, protein.sequence, protein.observed, strict=True) if seen
    }


def _agree(fewer: dict[tuple[int, str], str], more: dict[tuple[int, str], str]) -> bool:
    shared = fewer.keys() & more.keys()
    return len(shared) >= max(0.8 * len(fewer), 0.5 * len(more)) and all(fewer[k] == more[k] for k in shared)


def _distinct(chains: list[Chain]) -> list[Chain]:
    """Return the best observed copy of each chain in one file.

    Where a file gives no full sequences, copies differ in what is unseen. They count as identical if they share
    most of their residue numbers, and have the same amino acid at each.
    """
    if len(chains) == 1:
        return chains
    best: dict[str, Chain] = {}
    partial: list[dict[tuple[int, str], str]] = []
    for chain in sorted(chains, key=lambda chain: -_n_observed(chain.protein)):
        if chain.protein.sequence in best:
            continue
        if not chain.complete:
            letters = _numbered(chain.protein)
            if any(_agree(letters, other) for other in partial):
                continue
            partial.append(letters)
        best[chain.protein.sequence] = chain
    return [chain for chain in chains if best.get(chain.protein.sequence) is chain]


def without_copies(proteins: Iterable[Protein]) -> list[Protein]:
    """Return the best observed protein of each sequence."""
    best: dict[str, Protein] = {}
    for protein in proteins:
        rival = best.get(protein.sequence)
        if rival is None or _n_observed(protein) > _n_observed(rival):
            best[protein.sequence] = protein
    return list(best.values())


def _listing(chains: list[Chain]) -> str:
    return ", ".join(f"{chain.name!r} ({len(chain.protein)} residues)" for chain in chains)


def _select(chains: list[Chain], name: str | None, source: StrPath) -> list[Chain]:
    """Return the chain called `name`, or all of them, and at least one."""
    if not chains:
        problem = "it holds no protein, only nucleic acids, ligands, lone residues or UNK; give a protein structure"
        raise ReadError(source, problem)
    if name is None:
        return chains
    if named := [chain for chain in chains if chain.name == str(name).strip()]:
        return named[:1]
    raise ReadError(source, f"it has no protein chain {name!r}; choose one of {_listing(chains)}")


def _only(chains: list[Chain], source: StrPath) -> Protein:
    distinct = _distinct(chains)
    if len(distinct) > 1:
        problem = f"it holds several different chains: {_listing(chains)}; choose one with chain= (or --chain)"
        raise ReadError(source, problem)
    return distinct[0].protein


def _read_chains(path: StrPath, name: str | None) -> list[Chain]:
    return _select(build_chains(*read_residues(path), split_name(path)[0]), name, path)


def read_protein(path: StrPath, chain: str | None = None) -> Protein:
    """Read one chain from the first model of a PDB or mmCIF file, compressed or not.

    The protein has the chain's full sequence, and NaN coordinates for unseen residues. Where the file gives no
    sequence, the residues that are missing at a chain break are ``X``.

    Parameters
    ----------
    path : path
    chain : str, optional
        The author's chain id; ``""`` for a blank one. Needed only if the file holds several different proteins.
        Of identical copies, the best observed is the default.

    Returns
    -------
    Protein
        Its id is the file's name and the chain, as in ``1abc_A``.

    Raises
    ------
    ReadError
        If the file is damaged, holds no protein, or leaves the choice of chain open.
    """
    return _only(_read_chains(path, chain), path)


def read_proteins(
    paths: StrPath | Iterable[StrPath],
    copies: bool = False,
    *,
    chain: str | None = None,
    on_error: OnError = "warn",
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
) -> list[Protein]:
    """Read every protein chain of some PDB and mmCIF files, as `read_protein` does.

    Parameters
    ----------
    paths : path or iterable of paths
        Files and folders, as `find_structures` takes them.
    copies : bool, default=False
        Whether to keep chains of identical sequence, in one file or in several. By default only the best observed
        stays, since a copy in the training set makes any test of its twin meaningless.
    chain : str, optional
        Read this chain alone from each file.
    on_error : {"warn", "raise"} or callable, default="warn"
        What to do with a bad file: skip it with a `SkippedInputWarning`, stop, or skip it and pass the error to a
        function. If nothing at all can be read, the last error is always raised.
    progress : callable, optional
        Wraps the list of files while they are read, as ``tqdm.tqdm`` or ``rich.progress.track`` do.

    Returns
    -------
    list of Protein
        In the order of the files, and of the chains in each.
    """
    if copies not in (True, False):
        raise TypeError(f"copies must be True or False, not {copies!r}; put several paths in a list, or say chain=")

    def read(path: StrPath) -> list[Protein]:
        chains = _read_chains(path, chain)
        return [found.protein for found in (chains if copies else _distinct(chains))]

    proteins = survivors(each_outcome(read, progress(find_structures(paths))), on_error)
    return list(proteins) if copies else without_copies(proteins)


def from_biopython(entity: Any, chain: str | None = None) -> Protein:
    """Turn a ``Bio.PDB`` chain, model or structure into a protein, as `read_protein` would without SEQRES.

    Parameters
    ----------
    entity : Bio.PDB.Chain.Chain, Bio.PDB.Model.Model or Bio.PDB.Structure.Structure
    chain : str, optional
        Which chain to take from a model or a structure that holds several different ones.
    """
    stem = str(entity.get_full_id()[0]) if entity.level == "S" or entity.parent else "chain"
    model: Any = next(iter(entity), []) if entity.level == "S" else entity
    chains = build_chains(*biopython_residues([entity] if entity.level == "C" else model), stem)
    return _only(_select(chains, None if entity.level == "C" else chain, repr(entity)), repr(entity))
