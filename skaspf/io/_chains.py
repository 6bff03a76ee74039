"""From observed residues to proteins: ligands out, breaks found, and unseen residues put back."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skaspf.core.atoms import CA, MAX_CA_STEP, MAX_PEPTIDE_BOND, C, N
from skaspf.core.protein import Protein
from skaspf.io._residues import CAPS, OTHER, UNLISTED, Header, Residues

_X = ord("X")
_RESIDUE_SPAN = 3.8  # Å from Cα to Cα
_MAX_NUMBERED_GAP = 300  # a larger jump, as from 230 to 1002, marks a fusion partner and counts no residues
_MAX_CONFLICTS = 0.1  # the share of residues that may differ from a full sequence which is still believed


class Chain(NamedTuple):
    """A protein and the author's name for it. `complete` says that the file gave its full sequence."""

    name: str
    protein: Protein
    complete: bool


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _links(residues: Residues) -> np.ndarray:
    """Return whether each residue is bonded to the next: by C–N, else by Cα–Cα, else by their numbers."""
    xyz = residues.coordinates
    bond = _lengths(xyz[1:, N] - xyz[:-1, C])
    linked = bond <= MAX_PEPTIDE_BOND
    if not linked.all():
        step = _lengths(xyz[1:, CA] - xyz[:-1, CA])
        consecutive = np.abs(np.diff(residues.numbers)) <= 1
        near = np.where(np.isnan(step), consecutive, step <= np.where(consecutive, MAX_CA_STEP, 4.2))
        linked = np.where(np.isnan(bond), near, linked)
    return linked


def _without_ligands(residues: Residues, linked: np.ndarray) -> Residues:
    """Drop free amino acids, and peptides of hetero atoms, from both ends of a chain."""
    pieces = [slice(*ends) for ends in pairwise([0, *np.flatnonzero(~linked) + 1, len(residues.letters)])]
    all_hetero = residues.hetero.all()

    def is_ligand(piece: slice) -> bool:
        if piece.stop - piece.start == 1:
            return bool(
                residues.hetero[piece.start] or residues.terminal[piece.start] or residues.letters[piece.start] == _X
            )
        return bool(residues.hetero[piece].all() and not all_hetero)

    polymer = [piece for piece in pieces if not is_ligand(piece)]
    return residues.take(slice(polymer[0].start, polymer[-1].stop) if polymer else slice(0))


def _molecules(residues: Residues, linked: np.ndarray, name: str) -> list[slice]:
    """Split a chain at each break after which its numbers repeat or, if it has no name, after a C-terminus."""
    starts = [0]
    for after in (np.flatnonzero(~linked) + 1).tolist():
        before = slice(starts[-1], after)
        same_number = residues.numbers[before] == residues.numbers[after : after + 10, None]
        same_code = residues.insertion_codes[before] == residues.insertion_codes[after : after + 10, None]
        restarts = residues.numbers[after] < residues.numbers[after - 1] and (same_number & same_code).any()
        if restarts or (not name and residues.terminal[after - 1]):
            starts.append(after)
    return [slice(*ends) for ends in pairwise([*starts, len(residues.letters)])]


def _place_by_numbers(residues: Residues, linked: np.ndarray) -> np.ndarray:
    """Return each residue's position where no full sequence is known.

    A break gets as many residues as its numbers skip, and at least as many as it takes to span it.
    """
    steps = np.ones(len(residues.letters), int)
    steps[0] = 0
    if not linked.all():
        before = np.flatnonzero(~linked)
        ca = residues.coordinates[:, CA]
        needed = np.ceil(np.nan_to_num(_lengths(ca[before + 1] - ca[before])) / _RESIDUE_SPAN - 0.1)
        numbered = np.diff(residues.numbers)[before]
        steps[before + 1] = np.maximum(needed.clip(2, _MAX_NUMBERED_GAP), numbered * (numbered <= _MAX_NUMBERED_GAP))
    return steps.cumsum()


def _place_in_sequence(residues: Residues, linked: np.ndarray, full: np.ndarray) -> np.ndarray | None:
    """Return each residue's position in the full sequence, or None if they are not of one protein.

    Runs of bonded, consecutively numbered residues move as blocks. Their letters decide where; breaks and then
    numbers settle what the letters leave open. A general aligner knows neither, and misplaces short runs.
    """
    letters = residues.letters
    slack = len(full) - len(letters)
    if slack < 0:
        return None
    skipped = np.diff(residues.numbers) - 1
    starts = [0, *np.flatnonzero(~linked | (skipped > 0)) + 1]
    shifts = np.arange(slack + 1)
    cost, origins = np.zeros(slack + 1), []
    for start, stop in pairwise([*starts, len(letters)]):
        if start:
            stay, leap = (0.0, 0.9) if linked[start - 1] else (0.9, 0.2)
            best = np.minimum.accumulate(cost)
            best_shift = np.maximum.accumulate(np.where(cost == best, shifts, 0))
            ways = np.array([shifts, np.r_[-1, best_shift[:-1]], shifts - max(skipped[start - 1], 0)])
            extra = np.array([[stay], [leap], [leap - 0.2 if skipped[start - 1] > 0 else np.inf]])
            costs = np.where(ways < 0, np.inf, cost[ways.clip(0)] + extra)
            origins.append(ways[costs.argmin(axis=0), shifts])
            cost = costs.min(axis=0)
        windows = sliding_window_view(full[start : stop + slack], stop - start)
        cost += np.count_nonzero(windows != letters[start:stop], axis=1)
        cost += 1e-4 * (shifts + start + 1 != residues.numbers[start])
    chosen = [cost.argmin()]
    for origin in reversed(origins):
        chosen.append(origin[chosen[-1]])
    positions = np.arange(len(letters)) + np.repeat(chosen[::-1], np.diff([*starts, len(letters)]))
    conflicts = (full[positions] != letters) & (full[positions] != _X) & (letters != _X)
    return positions if conflicts.sum() <= max(1, _MAX_CONFLICTS * len(letters)) else None


def _full_sequence(names: list[str], header: Header) -> np.ndarray:
    letter_of = {name: "" if name in CAPS else header.letter(name.partition(",")[0]) for name in set(names)}
    letters = "".join(map(letter_of.__getitem__, names))
    return np.frombuffer(letters.replace(UNLISTED, "X").replace(OTHER, "X").encode(), np.uint8)


def _protein(id: str, residues: Residues, positions: np.ndarray, full: np.ndarray, header: Header) -> Protein:
    """Spread the observed residues over the full sequence. Unseen ones are numbered on from their neighbours."""
    letters, coordinates, numbers = residues.letters, residues.coordinates, residues.numbers
    codes = (residues.insertion_codes * (residues.insertion_codes > ord(" "))).astype("u4").view("U1")
    confidence = None
    if header.has_confidence:
        confidence = residues.b_factors / (100 if residues.b_factors.max() > 1 else 1)

    def spread(values: np.ndarray, unseen: float | str) -> np.ndarray:
        array = np.full((len(full), *values.shape[1:]), unseen, values.dtype)
        array[positions] = values
        return array

    if len(full) > len(positions):
        letters, coordinates, codes = spread(letters, _X), spread(coordinates, np.nan), spread(codes, "")
        confidence = None if confidence is None else spread(confidence, np.nan)
        neighbour = (positions.searchsorted(np.arange(len(full)), "right") - 1).clip(0)
        numbers = (numbers - positions)[neighbour] + np.arange(len(full))
    sequence = np.where(letters == _X, full, letters).tobytes().decode()
    return Protein(id, sequence, coordinates, residue_numbers=numbers, insertion_codes=codes, confidence=confidence)


def _id(stem: str, chain: str) -> str:
    return stem if not chain or stem.endswith(f"_{chain}") else f"{stem}_{chain}"


def _chains_named(name: str, residues: Residues, header: Header, stem: str) -> Iterator[Chain]:
    """Yield the proteins among the residues of one chain id: one, unless the file does not tell them apart."""
    linked = _links(residues)
    if not linked.all():
        residues = _without_ligands(residues, linked)
        linked = _links(residues)
    if not linked.any():
        return
    full = _full_sequence(header.sequences.get(name, []), header)
    if (positions := _place_in_sequence(residues, linked, full)) is not None:
        yield Chain(name, _protein(_id(stem, name), residues, positions, full, header), True)
        return
    for k, part in enumerate([slice(0, len(linked) + 1)] if linked.all() else _molecules(residues, linked, name), 1):
        molecule, bonds = residues.take(part), linked[part.start : part.stop - 1]
        if bonds.any():
            label = name if k == 1 else f"{name}-{k}".lstrip("-")
            positions = _place_by_numbers(molecule, bonds)
            unknown = np.full(positions[-1] + 1, _X, np.uint8)
            yield Chain(label, _protein(_id(stem, label), molecule, positions, unknown, header), False)


def build_chains(residues: Residues, header: Header, stem: str) -> list[Chain]:
    """Return the protein chains among some residues, in file order. A chain of unknown residues only is not one."""
    words = dict.fromkeys(residues.chains.tolist())
    long_names = {short: name for name, short in header.stand_ins.items()}
    chains: list[Chain] = []
    for word in words:
        name = np.int64(word).tobytes().rstrip(b"\0").decode(errors="replace").strip()
        own = residues.take(residues.chains == word) if len(words) > 1 else residues
        chains += _chains_named(long_names.get(name, name), own, header, stem)
    return [chain for chain in chains if chain.protein.sequence.strip("X") and _is_observed(chain.protein)]


def _is_observed(protein: Protein) -> bool:
    return protein.coordinates is not None and not np.isnan(protein.coordinates[:, CA, 0]).all()
