"""What a query's hits say about each of its residues, and the signs of how far to believe them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.protein import Protein
from skaspf.templates._hit import Hit
from skaspf.templates._profile import ProfileScoring
from skaspf.templates._structure import Structure

N_SIGNS = 20
_REACH = 8  # residues beyond an alignment that still take a position from the template
_PROBES = np.array([-55, -34, -21, -13, -8, -4, 4, 8, 13, 21, 34, 55])  # separations at which hits are compared


class Evidence(NamedTuple):
    """A query's L × 40 profile vectors; and, hit by residue, a Cβ position or NaN, and `N_SIGNS` signs."""

    vectors: np.ndarray
    points: np.ndarray
    signs: np.ndarray


def hits_to_search(length: int, depth: int) -> int:
    """Return how many hits to ask for, given that the best may all cover one of a query's domains."""
    return depth * max(4, length // 40)


def covering(hits: Sequence[Hit], depth: int) -> list[Hit]:
    """Keep, in order, the hits of which a good part lies where fewer than `depth` better ones do."""
    kept: list[Hit] = []
    covered = np.zeros(len(hits[0].query) if hits else 0, int)
    for hit in hits:
        span = slice(hit.alignment.pairs[0, 0], hit.alignment.pairs[-1, 0] + 1)
        if (covered[span] < depth).mean() > 0.4:
            kept.append(hit)
            covered[span] += 1
    return kept


def _smooth(values: np.ndarray, width: float) -> np.ndarray:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(values.astype(np.float32), width, mode="constant")


def _read_hit(hit: Hit, vectors: np.ndarray, scoring: ProfileScoring) -> tuple[np.ndarray, np.ndarray]:
    """Return the position that one hit gives each residue, running on through gaps and past ends, and its signs."""
    structure, residues, (i, j) = Structure(hit.template), np.arange(len(vectors)), hit.alignment.pairs.T
    shifts = np.interp(residues, i, j - i)
    positions = (residues + shifts).round().astype(int)
    following = np.searchsorted(i, residues)
    away = np.minimum(*(abs(i[nearby.clip(0, len(i) - 1)] - residues) for nearby in (following - 1, following)))
    placed = (positions >= 0) & (positions < len(structure)) & (away <= _REACH)
    positions = positions.clip(0, len(structure) - 1)

    aligned, codes = away == 0, encode(hit.query.sequence)
    scores = aligned * (vectors * scoring.template(structure).vectors[positions]).sum(axis=1)
    identical = aligned & (codes == structure.codes[positions]) & (codes != UNKNOWN)
    gaps = ~aligned | (np.diff(shifts, append=shifts[-1]) != 0)
    whole = [
        np.log1p(-np.log10(max(hit.pvalue, 1e-12))),
        3 * identical.sum() / (len(i) + 20),
        np.log(len(i)) - 4,
        len(i) / len(structure),
        np.log(len(i) / len(residues)),
        scores.sum() / (len(i) + 20),
    ]
    local = [
        aligned,
        np.log1p(away),
        *(_smooth(values, width) for values in (scores, 2 * identical, 3 * gaps) for width in (2, 7)),
        structure.burial[positions],
        *np.eye(3)[structure.states[positions], :2].T,
    ]
    signs = np.column_stack([np.broadcast_to(whole, (len(residues), len(whole))), *local])
    return np.where(placed[:, None], structure.cb[positions], np.nan), signs


def gather(query: Protein, hits: Sequence[Hit]) -> Evidence:
    """Read the hits, and add for each how it ranks among, and agrees with, the others over the same residue."""
    scoring, length = ProfileScoring(), len(query)
    vectors = scoring.query(query)
    points, signs = np.empty((len(hits), length, 3), np.float32), np.zeros((len(hits), length, N_SIGNS), np.float32)
    for k, hit in enumerate(hits):
        points[k], signs[k, :, :-3] = _read_hit(hit, vectors, scoring)
    present = ~np.isnan(points[..., 0])
    signs[..., -3] = np.log1p(present.cumsum(axis=0))
    signs[..., -2] = signs[..., 0] - signs[..., 0].max(axis=0, where=present, initial=0)

    partners = (np.arange(length)[:, None] + _PROBES).clip(0, length - 1)
    probes = np.linalg.norm(points[:, partners] - points[:, :, None], axis=-1)
    for k, covered in enumerate(present):
        own, every = probes[k, covered], probes[:, covered]
        agreement = np.nansum(np.exp(-np.square((every - own) / (1 + 0.1 * own))), axis=0) - ~np.isnan(own)
        signs[k, covered, -1] = np.log1p(agreement).mean(axis=1)
    return Evidence(vectors, points, signs)
