"""The network from a language model's reading, and perhaps templates, to distance distributions.

Pairs of residues are refined by dilated convolutions, as in trRosetta (Yang et al. 2020), in turn with the triangle
multiplications of AlphaFold 2 (Jumper et al. 2021). Pair tensors are B × L × L × channels.
"""

from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skaspf.distogram._bins import ANGLE_BINS, EDGES, TEMPLATE_FEATURES
from skaspf.language.backbone import Reading, Shape
from skaspf.language.residues import LayerMix

_DILATIONS = (1, 2, 4, 1, 3, 8)
_MAX_OFFSET = 40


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
        self.states = nn.Sequential(LayerMix(shape, 64, dropout=0.25), nn.GELU(), nn.Linear(64, 4 * channels))
        self.separation = nn.Parameter(0.1 * torch.randn(2 * _MAX_OFFSET + 2, channels))

    def forward(self, reading: Reading) -> Tensor:
        batch, heads, length, _ = reading.attention.shape
        # Dropping columns of the weights drops whole heads, without touching the large attention tensor.
        kept = F.dropout(self.attention.weight.new_ones(batch, heads, 1), 0.1, self.training)
        seen = reading.attention.flatten(2).mT @ (kept * self.attention.weight.T)
        position = torch.arange(length, device=seen.device)
        offset = position[:, None] - position
        near = F.one_hot(offset.clamp(-_MAX_OFFSET, _MAX_OFFSET) + _MAX_OFFSET, 2 * _MAX_OFFSET + 1)
        separation = torch.cat([near, offset.abs().clamp(1, 320).log()[..., None] / 3], dim=-1) @ self.separation
        return self.combine(seen.unflatten(1, (length, length)), self.states(reading.states), separation)

    def combine(self, seen: Tensor, states: Tensor, separation: Tensor) -> Tensor:
        seen = F.silu(seen + self.attention.bias.to(seen.dtype))
        row, column, left, right = states.chunk(4, dim=-1)
        outer = row[:, :, None] + column[:, None] + left[:, :, None] * right[:, None]
        return self.both_ways(torch.cat([seen, seen.transpose(1, 2)], dim=-1)) + outer + separation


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
        self.trust = nn.Parameter(0.1 * torch.randn(width))
        self.output = nn.Linear(2 * width + 16, channels, bias=False)

    def forward(self, pairs: Tensor, points: Tensor, features: Tensor) -> Tensor:
        """Add K templates: their aligned Cβ atoms, B × K × L × 3 with NaN for gaps, and B × K × L × features."""
        quality = self.quality(features.flatten(0, 1).mT).mT.unflatten(0, features.shape[:2])
        quality = quality.contiguous()
        if self.training:
            return self.combine(pairs, points.clone(), quality.clone(), points, quality)  # no aliases, for the compiler
        # A few rows at a time, since every template would otherwise take as much memory as the pairs.
        rows = zip(pairs.split(32, 1), points.split(32, 2), quality.split(32, 2), strict=True)
        return torch.cat([self.combine(*row, points, quality) for row in rows], dim=1)

    def combine(
        self, pairs: Tensor, row_points: Tensor, row_quality: Tensor, points: Tensor, quality: Tensor
    ) -> Tensor:
        distances = (row_points[:, :, :, None] - points[:, :, None]).square().sum(-1, keepdim=True).sqrt()
        covered = ~distances.isnan()
        scale = 6.5 * (distances.nan_to_num(1.0).clamp(3, 45) / 4).log()  # 4 to 40 Å become 0 to 15
        bumps = ((-(scale - torch.arange(16, device=pairs.device)).square()).exp() * covered).to(pairs.dtype)
        context = row_quality[:, :, :, None] + quality[:, :, None] + self.expected(_norm(pairs))[:, None]
        hidden = F.silu(self.distance(bumps) + context) * covered
        trust = (hidden * self.trust.to(hidden.dtype)).sum(-1, keepdim=True).clamp(max=15).exp() * covered
        shares = (trust / (1 + trust.sum(1, keepdim=True))).to(pairs.dtype)
        pooled = [hidden[:, 0], (shares * hidden).sum(1), (shares * bumps).sum(1)]
        return pairs + self.output(torch.cat([part.to(pairs.dtype) for part in pooled], dim=-1))


class Mixer(nn.Module):
    """Add a convolution's result to the pairs, then update each pair from the triangles that it is a side of."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.local = _silent(nn.Linear(channels, channels, bias=False))
        self.sides = nn.Linear(channels, 2 * channels, bias=False)
        self.gate = nn.Linear(channels, channels, bias=False)
        self.third = _silent(nn.Linear(channels // 2, channels, bias=False))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, pairs: Tensor, convolved: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the new pairs, and the same normalised for the next convolution."""
        pairs = pairs + self.local(F.silu(convolved + self.bias.to(convolved.dtype)))
        normal = _norm(pairs) * mask
        sides = F.glu(self.sides(normal)).permute(0, 3, 1, 2)
        a, b, c, d = (side.contiguous() for side in sides.chunk(4, dim=1))
        third = torch.cat([(a @ b.mT).permute(0, 2, 3, 1), (c.mT @ d).permute(0, 2, 3, 1)], dim=-1)
        pairs = pairs + self.third(_norm(third)) * self.gate(normal).sigmoid()
        return pairs, _norm(pairs) * mask


class DistogramNetwork(nn.Module):
    def __init__(self, shape: Shape, channels: int = 96, depth: int = 11) -> None:
        super().__init__()
        self.input = PairInput(shape, channels)
        self.templates = TemplateInput(channels)
        # 3 × 3 kernels, kept as matrices for the optimiser.
        self.kernels = nn.ParameterList(
            torch.randn(channels, 9 * channels) / (9 * channels) ** 0.5 for _ in range(depth)
        )
        self.mixers = nn.ModuleList(Mixer(channels) for _ in range(depth))
        self.distances = nn.Linear(channels, len(EDGES) - 1)
        self.angles = nn.Linear(channels, sum(ANGLE_BINS))

    def forward(self, reading: Reading, templates: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """Return the final pairs, from which `distance_logits` and `angles` read their outputs."""
        pairs = self.input(reading)
        if templates is not None:
            pairs = self.templates(pairs, *templates)
        mask = (reading.mask[:, :, None] & reading.mask[:, None])[..., None]
        normal = _norm(pairs) * mask
        for kernel, mixer, dilation in zip(self.kernels, self.mixers, cycle(_DILATIONS)):
            weight = kernel.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
            convolved = F.conv2d(normal.permute(0, 3, 1, 2), weight, padding=dilation, dilation=dilation)
            pairs, normal = mixer(pairs, convolved.permute(0, 2, 3, 1), mask)
        return normal

    def distance_logits(self, pairs: Tensor) -> Tensor:
        logits = self.distances(pairs)
        return logits.float() + logits.transpose(1, 2)
