"""From the hits' distances to a distribution for every pair, by a small network run in NumPy.

Each hit votes for its distance, with the product of the confidences of the two residues. The votes, the separation
and the two residues then give the distribution. ``examples/training/threading_combination.py`` trains it.
"""

from collections.abc import Iterator

import numpy as np

from skaspf.core.contacts import MIN_SEPARATION
from skaspf.core.distogram import LDDT_RADIUS, Distogram, Summary
from skaspf.core.shipped import shipped
from skaspf.templates._evidence import Evidence

EDGES = np.array([*range(3, 21), 22, 24, 26, 28, 31, 34, 38, 43, 50, 58, 68, 80, 95, 115, 140], np.float32)
CENTRES = (EDGES[:-1] + EDGES[1:]) / 2
N_BINS = len(CENTRES)
FLOOR = 0.02
"""Added to each bin's share of the votes before its logarithm is taken."""

_PAIRS_AT_ONCE = 1 << 14
_FURTHEST_LEARNED = 80  # Å; single domains hardly reach further, so votes beyond this stand as they are
_NEAR = 8  # separations with a feature of their own


def separation_features(separations: np.ndarray, length: int) -> np.ndarray:
    """Describe how far apart pairs are, in a chain of this length."""
    near = np.eye(_NEAR + 1, dtype=np.float32)[np.minimum(separations, _NEAR + 1) - 1, :_NEAR]
    scales = np.log(np.minimum([separations, np.full_like(separations, length)], 1000)).T - (3, 5)
    return np.column_stack([near, scales, separations / length]).astype(np.float32)


def split_votes(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower of the two bins that share each distance's vote, and the upper one's share."""
    places = np.interp(distances, CENTRES, np.arange(N_BINS))
    lower = places.astype(int).clip(max=N_BINS - 2)
    return lower, (places - lower).astype(np.float32)


def _layer(name: str, inputs: np.ndarray) -> np.ndarray:
    weights = shipped("templates/combination")
    return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def _blocks(evidence: Evidence) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield a few rows' pairs i < j, their distributions, and the hits' distances and weights (hit by pair)."""
    length, placed = len(evidence.vectors), ~np.isnan(evidence.points[..., 0])
    trust = placed * np.exp(_layer("trust", _layer("signs", evidence.signs).clip(min=0))[..., 0].clip(max=6))
    points = np.nan_to_num(evidence.points).transpose(2, 0, 1)
    earlier, later = np.split(_layer("residues", evidence.vectors), 2, axis=1)
    apart = _layer("separation", separation_features(np.arange(1, length), length))
    step = max(_PAIRS_AT_ONCE // length, 1)
    for start in range(0, length - 1, step):
        i, j = np.nonzero(np.arange(start, min(start + step, length))[:, None] < np.arange(length))
        i += start
        voters = placed[:, start : start + step].any(axis=1)
        weights = trust[voters].take(i, 1) * trust[voters].take(j, 1)
        distances = np.sqrt(sum(np.square(axis.take(i, 1) - axis.take(j, 1)) for axis in points[:, voters]))
        lower, share = split_votes(distances)
        cells = (lower + N_BINS * np.arange(len(i))).ravel()
        votes = np.bincount(
            np.append(cells, cells + 1), np.append(weights * (1 - share), weights * share), len(i) * N_BINS
        ).reshape(-1, N_BINS)
        total = weights.sum(axis=0)[:, None]
        shares = votes.astype(np.float32) / (1 + total)
        hidden = _layer("votes", np.hstack([3 * shares, np.log1p(total)])) + apart[j - i - 1] + earlier[i] + later[j]
        logits = _layer("bins", _layer("hidden", hidden.clip(min=0)).clip(min=0))
        logits += _layer("direct", np.log(shares + FLOOR))
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        far = shares * (CENTRES > _FURTHEST_LEARNED)
        probabilities *= (1 - far.sum(axis=1, keepdims=True)) / probabilities.sum(axis=1, keepdims=True)
        yield i, j, probabilities + far, distances, weights


def distogram(evidence: Evidence) -> Distogram:
    """Return the distribution of every pair."""
    length = len(evidence.vectors)
    probabilities = np.zeros((length, length, N_BINS), np.float32)
    probabilities[range(length), range(length), 0] = 1
    for i, j, block, _, _ in _blocks(evidence):
        probabilities[i, j] = probabilities[j, i] = block
    return Distogram(probabilities, EDGES.copy())


def summarize(evidence: Evidence, cutoff: float) -> Summary:
    """Return what users want of the distributions, without holding them all at once."""
    length = len(evidence.vectors)
    maps, kept, near = np.zeros((3, length, length), np.float32), 0.0, 0.0
    np.fill_diagonal(maps[1], 1)
    for i, j, probabilities, distances, weights in _blocks(evidence):
        # The pairs stand in one row of a distogram, after a spare one that takes the place of the diagonal.
        block = Distogram(np.vstack([probabilities[:1], probabilities])[None], EDGES)
        best = block.median()
        medians = best[0, 1:]
        # Bins are coarse, so the hits that agree with the median sharpen it: an exact template gives its own map.
        pull = weights * np.exp(-np.square((distances.clip(max=CENTRES[-1]) - medians) / (0.3 + 0.05 * medians)))
        best[0, 1:] = ((pull * distances).sum(axis=0) + 3 * medians) / (pull.sum(axis=0) + 3)
        maps[:, i, j] = maps[:, j, i] = np.vstack([best, block.contacts(cutoff), block.expected_error(best)])[:, 1:]
        counted = j - i >= MIN_SEPARATION
        kept += block.expected_preserved(best)[0, 1:][counted].sum()
        near += block.contacts(LDDT_RADIUS)[0, 1:][counted].sum()
    return Summary(maps[0], maps[1], maps[2], float(kept / near) if near else 0.0)
