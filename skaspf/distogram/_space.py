"""A step of the network that puts the chain in space, so that later blocks see which distances can hold together."""

import torch
from torch import Tensor
from torch.nn import functional as F

_ROUNDS, _MOMENTUM = 16, 0.8


def distances_in_space(distances: Tensor, errors: Tensor) -> Tensor:
    """Return the L × L distances among the points in 3D that best fit a map, trusting each pair by its error.

    Classical scaling gives the start, and stress majorisation (de Leeuw 1977) with momentum the rest. Distances are
    the same in both hands, so chirality does not matter.
    """
    length = len(distances)
    gram = -0.5 * distances.square()
    gram = gram - gram.mean(0) - gram.mean(1, keepdim=True) + gram.mean()
    values, vectors = torch.linalg.eigh(gram)
    points = previous = vectors[:, -3:] * values[-3:].clamp(min=0).sqrt()
    weights = (errors + 0.3).pow(-2).fill_diagonal_(0)
    inverse_laplacian = torch.linalg.inv(weights.sum(1).diag() - weights + 1 / length)
    weighted = weights * distances
    for _ in range(_ROUNDS):
        ahead = points + _MOMENTUM * (points - previous)
        pulls = weighted / torch.cdist(ahead, ahead).clamp(min=0.1)
        previous, points = points, inverse_laplacian @ (pulls.sum(1, keepdim=True) * ahead - pulls @ ahead)
    return torch.cdist(points, points).fill_diagonal_(0)


def distance_bumps(distances: Tensor, count: int, dtype: torch.dtype) -> Tensor:
    """Share each distance between two of `count` marks from 4 to 40 Å, on a log scale. NaN gets none."""
    scale = (0.433 * (count - 1) * (distances.clamp(3.5, 42) / 4).log()).nan_to_num(-9)
    return F.relu(1 - (scale[..., None] - torch.arange(count, device=scale.device)).abs()).to(dtype)
