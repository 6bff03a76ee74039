"""The network from a language model's reading, and perhaps templates, to distance distributions.

Pairs of residues are refined by dilated convolutions, as in trRosetta (Yang et al. 2020), in turn with the triangle
multiplications of AlphaFold 2 (Jumper et al. 2021). Pair tensors are L × L × channels.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skaspf.distogram._bins import ANGLE_BINS, EDGES, TEMPLATE_FEATURES
from skaspf.language.backbone import Reading, Shape
from skaspf.language.residues import LayerMix

_DILATIONS = (1, 2, 4, 1, 3)
_MAX_OFFSET, _MAX_REMOTENESS = 32, 256


def _norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:]).to(x.dtype)


def _silent(layer: nn.Linear) -> nn.Linear:
    """Start a residual branch at zero."""
    nn.init.zeros_(layer.weight)
    return layer


class PairInput(nn.Module):
    """Pairs from attention in both directions, from both residues' hidden states, and from their separation."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__()
        self.attention = nn.Linear(shape.heads, channels)
        self.both_ways = nn.Linear(2 * channels, channels, bias=False)
        self.states = nn.Sequential(LayerMix(shape, 64, dropout=0.15), nn.GELU(), nn.Linear(64, 4 * channels))
        self.offsets = nn.Parameter(0.1 * torch.randn(2 * _MAX_OFFSET + 1, channels))
        self.remoteness = nn.Parameter(0.1 * torch.randn(channels))

    def forward(self, reading: Reading) -> Tensor:
        length = len(reading.states)
        seen = F.silu(self.attention(reading.attention.flatten(1).T)).unflatten(0, (length, length))
        pairs = self.both_ways(torch.cat([seen, seen.transpose(0, 1)], dim=-1))
        row, column, left, right = self.states(reading.states).chunk(4, dim=-1)
        offset = torch.arange(1 - length, length, device=seen.device)
        by_offset = self.offsets[offset.clamp(-_MAX_OFFSET, _MAX_OFFSET)]
        by_offset = by_offset + offset.abs().clamp(1, _MAX_REMOTENESS).log()[:, None] * self.remoteness
        separation = by_offset.to(seen.dtype).unfold(0, length, 1).flip(0).mT
        return pairs + separation + row[:, None] + column + left[:, None] * right


class TemplateInput(nn.Module):
    """Each pair weighs the templates that cover it, by their distance there and by the quality of their alignment."""

    def __init__(self, channels: int, width: int = 32) -> None:
        super().__init__()
        self.quality = nn.Sequential(
            nn.Conv1d(TEMPLATE_FEATURES, width, 9, padding="same"),
            nn.GELU(),
            nn.Conv1d(width, width, 5, padding="same", dilation=3),
        )
        self.distance = nn.Linear(16, width)
        self.expected = nn.Linear(channels, width, bias=False)
        self.trust = nn.Linear(width, 1)
        self.output = _silent(nn.Linear(2 * width + 16, channels, bias=False))

    def forward(self, pairs: Tensor, points: Tensor, features: Tensor) -> Tensor:
        """Add K templates: their aligned Cβ atoms, K × L × 3 with NaN for gaps, and K × L × features."""
        quality = self.quality(features.mT).mT.contiguous()
        # A few rows at a time, since every template would otherwise take as much memory as the pairs.
        rows = zip(pairs.split(32), points.split(32, 1), quality.split(32, 1), strict=True)
        return torch.cat([self._add(*row, points, quality) for row in rows])

    def _add(self, pairs: Tensor, row_points: Tensor, row_quality: Tensor, points: Tensor, quality: Tensor) -> Tensor:
        distances = torch.cdist(row_points, points, compute_mode="donot_use_mm_for_euclid_dist")[..., None]
        covered = (~distances.isnan()).to(pairs.dtype)
        scale = (6.5 * (distances.clamp(3.5, 42) / 4).log()).nan_to_num(-9)  # 4 to 40 Å become 0 to 15
        bumps = (1 - (scale - torch.arange(16, device=pairs.device)).abs()).clamp(min=0).to(pairs.dtype)
        context = row_quality[:, :, None] + quality[:, None] + self.expected(_norm(pairs))
        hidden = F.silu(self.distance(bumps) + context)
        trust = self.trust(hidden).float().clamp(max=15).exp() * covered
        shares = (trust / (1 + trust.sum(0))).to(pairs.dtype)
        pooled = [hidden[0] * covered[0], (shares * hidden).sum(0), 4 * (shares * bumps).sum(0)]
        return pairs + self.output(torch.cat([part.to(pairs.dtype) for part in pooled], dim=-1))


class Block(nn.Module):
    """Update each pair from its surroundings in the map, and then from the triangles that it is a side of."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.kernel = nn.Linear(9 * channels, channels)  # 3 × 3, kept as a matrix for the optimiser
        self.local = _silent(nn.Linear(channels, channels, bias=False))
        self.sides = nn.Linear(channels, 2 * channels, bias=False)
        self.third = _silent(nn.Linear(channels // 2, channels, bias=False))

    def forward(self, pairs: Tensor) -> Tensor:
        kernel = self.kernel.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        image = _norm(pairs)[None].permute(0, 3, 1, 2)
        image = F.conv2d(image, kernel, self.kernel.bias, padding=self.dilation, dilation=self.dilation)
        pairs = pairs + self.local(F.silu(image.permute(0, 2, 3, 1)).squeeze(0))
        # Channels come first here, so that the sums over a third residue are plain matrix products.
        sides = F.glu(self.sides.weight @ _norm(pairs).flatten(0, 1).T, dim=0).unflatten(1, pairs.shape[:2])
        a, b, c, d = sides.chunk(4)
        third = torch.cat([a @ b.mT, c.mT @ d]).permute(1, 2, 0)
        return pairs + self.third(_norm(third))


class DistogramNetwork(nn.Module):
    def __init__(self, shape: Shape, channels: int = 64, depth: int = 10) -> None:
        super().__init__()
        self.input = PairInput(shape, channels)
        self.templates = TemplateInput(channels)
        self.blocks = nn.ModuleList(Block(channels, dilation) for dilation in islice(cycle(_DILATIONS), depth))
        self.distances = nn.Linear(channels, len(EDGES) - 1)
        self.angles = nn.Linear(channels, sum(ANGLE_BINS))

    def forward(self, reading: Reading, templates: Sequence[Tensor] = (), depth: int | None = None) -> Tensor:
        """Return the pairs after `depth` blocks, from which `distance_logits` and `angles` read their outputs."""
        pairs = self.input(reading)
        if templates:
            pairs = self.templates(pairs, *templates)
        for block in self.blocks[:depth]:
            pairs = block(pairs)
        return _norm(pairs)

    def distance_logits(self, pairs: Tensor) -> Tensor:
        logits = self.distances(pairs).float()
        return logits + logits.transpose(0, 1)
