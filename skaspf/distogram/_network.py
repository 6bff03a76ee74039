"""The network from a language model's reading, and perhaps templates, to distance distributions.

Pairs of residues are refined by dilated convolutions, as in trRosetta (Yang et al. 2020), in turn with the triangle
multiplications of AlphaFold 2 (Jumper et al. 2021). Later blocks also see the 3D shape that best fits the prediction
so far.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skaspf.distogram._bins import ANGLE_BINS, EDGES, TEMPLATE_FEATURES
from skaspf.distogram._space import distance_bumps, distances_in_space
from skaspf.language.backbone import Reading, Shape
from skaspf.language.residues import LayerMix

_DILATIONS = (1, 2, 4, 1, 3)
_DEPTH = 12
_TEMPLATES_BEFORE, _SHAPES_BEFORE = (0, 5), (7, 10)  # these blocks
_MAX_OFFSET, _MAX_REMOTENESS = 32, 256
_PAIRS_IN_A_BAND, _ROWS_WITH_TEMPLATES = 30_000, 12

Bands = list[Tensor]
"""The L × L × channels features of pairs, cut into bands of rows. One stays in the processor's cache; all would not."""


def _cut(whole: Tensor, bands: Bands, dim: int = 0) -> Sequence[Tensor]:
    """Cut a tensor into the same rows as some bands."""
    return whole.split([len(band) for band in bands], dim)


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

    def forward(self, reading: Reading) -> Bands:
        length = len(reading.states)
        parts = reading.attention.tensor_split(1 + length**2 // _PAIRS_IN_A_BAND, dim=1)
        seen = [F.silu(self.attention(part.flatten(1).T)).unflatten(0, (-1, length)) for part in parts]
        row, column, left, right = self.states(reading.states).chunk(4, dim=-1)
        offset = torch.arange(1 - length, length, device=row.device)
        by_offset = self.offsets[offset.clamp(-_MAX_OFFSET, _MAX_OFFSET)]
        by_offset = by_offset + offset.abs().clamp(1, _MAX_REMOTENESS).log()[:, None] * self.remoteness
        separation = by_offset.to(row.dtype).unfold(0, length, 1).mT  # with its rows in reverse

        def band(forth: Tensor, back: Tensor, rows: Tensor) -> Tensor:
            pairs = self.both_ways(torch.cat([forth, back], dim=-1)) + separation[length - 1 - rows]
            return pairs + row[rows, None] + column + left[rows, None] * right

        mirrored, positions = torch.cat(seen).transpose(0, 1), offset[length - 1 :]
        return list(map(band, seen, _cut(mirrored, seen), _cut(positions, seen)))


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

    def forward(self, bands: Bands, points: Tensor, features: Tensor) -> Bands:
        """Add K templates: their aligned Cβ atoms, K × L × 3 with NaN for gaps, and K × L × features."""
        quality = self.quality(features.mT).mT.contiguous()

        def add(band: Tensor, rows: Tensor) -> Tensor:
            # Every template takes as much memory as the pairs, so a band is cut up further.
            parts = zip(band.split(_ROWS_WITH_TEMPLATES), rows.split(_ROWS_WITH_TEMPLATES), strict=True)
            return torch.cat([self._add(*part, points, quality) for part in parts])

        return list(map(add, bands, _cut(torch.arange(points.shape[1], device=points.device), bands)))

    def _add(self, pairs: Tensor, rows: Tensor, points: Tensor, quality: Tensor) -> Tensor:
        counts = ~points[:, rows, 0].isnan().all(1)  # the others add nothing to these rows
        counts[0] = True
        points, quality = points[counts], quality[counts]
        distances = torch.cdist(points[:, rows], points, compute_mode="donot_use_mm_for_euclid_dist")
        covered, bumps = (~distances.isnan()).to(pairs.dtype)[..., None], distance_bumps(distances, 16, pairs.dtype)
        context = quality[:, rows, None] + quality[:, None] + self.expected(_norm(pairs))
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

    def forward(self, bands: Bands) -> Bands:
        return self._triangles(self._surroundings(bands))

    def _surroundings(self, bands: Bands) -> Bands:
        kernel, reach = self.kernel.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2), self.dilation
        outside = bands[0].new_zeros(reach, *bands[0].shape[1:])
        normal, updated = [outside, *map(_norm, bands), outside], []
        for band, above, own, below in zip(bands, normal, normal[1:], normal[2:], strict=False):
            image = torch.cat([above[-reach:], own, below[:reach]])[None].permute(0, 3, 1, 2)
            image = F.conv2d(image, kernel, self.kernel.bias, padding=(0, reach), dilation=reach)
            updated.append(band + self.local(F.silu(image.permute(0, 2, 3, 1)).squeeze(0)))
        return updated

    def _triangles(self, bands: Bands) -> Bands:
        # Channels come first here, so that the sums over a third residue are plain matrix products.
        sides = [F.glu(self.sides.weight @ _norm(x).flatten(0, 1).T, dim=0).unflatten(1, x.shape[:2]) for x in bands]
        a, b, c, d = (torch.cat(parts, dim=1) for parts in zip(*(side.chunk(4) for side in sides), strict=True))
        del sides
        thirds = zip(bands, _cut(a @ b.mT, bands, 1), _cut(c.mT @ d, bands, 1), strict=True)
        return [band + self.third(_norm(torch.cat(both).permute(1, 2, 0))) for band, *both in thirds]


class Draft(NamedTuple):
    """A distance for each pair and its expected error, in Å, from part of the way through the network."""

    distances: Tensor
    errors: Tensor


class ShapeInput(nn.Module):
    """Draft a map, fit points in space to it, and tell each pair where that put it and how crowded its ends are."""

    def __init__(self, channels: int, marks: int = 28) -> None:
        super().__init__()
        self.marks = marks
        self.draft = nn.Sequential(nn.Linear(channels, 32), nn.SiLU(), _silent(nn.Linear(32, 2, bias=False)))
        self.seen = nn.Linear(marks + 4, channels)
        self.expected = nn.Linear(channels, channels, bias=False)
        self.output = _silent(nn.Linear(channels, channels, bias=False))

    def forward(self, bands: Bands) -> tuple[Bands, Draft]:
        normal = list(map(_norm, bands))
        logs = torch.cat(list(map(self.draft, normal))).float()
        logs = (logs + logs.transpose(0, 1)) / 2
        draft = Draft(18 * logs[..., 0].clamp(-2, 2).exp(), 3 * logs[..., 1].clamp(-4, 3).exp())
        with torch.no_grad(), torch.autocast(logs.device.type, enabled=False):
            fitted = distances_in_space(draft.distances.clone().fill_diagonal_(0), draft.errors)
            shift = fitted - draft.distances
            crowding = ((torch.sigmoid(10 - fitted).sum(1) - 16) / 8).clamp(max=4).expand_as(fitted)
            signs = torch.stack([shift.asinh(), 2 * (shift / draft.errors).tanh(), crowding, crowding.T], dim=-1)
        return list(map(self._add, bands, normal, _cut(fitted, bands), _cut(signs, bands))), draft

    def _add(self, pairs: Tensor, normal: Tensor, fitted: Tensor, signs: Tensor) -> Tensor:
        seen = torch.cat([2 * distance_bumps(fitted, self.marks, pairs.dtype), signs.to(pairs.dtype)], dim=-1)
        return pairs + self.output(F.silu(self.seen(seen) + self.expected(normal)))


class DistogramNetwork(nn.Module):
    def __init__(self, shape: Shape, channels: int = 64) -> None:
        super().__init__()
        self.input = PairInput(shape, channels)
        self.templates = nn.ModuleDict({str(k): TemplateInput(channels) for k in _TEMPLATES_BEFORE})
        self.blocks = nn.ModuleList(Block(channels, dilation) for dilation in islice(cycle(_DILATIONS), _DEPTH))
        self.shapes = nn.ModuleDict({str(k): ShapeInput(channels) for k in _SHAPES_BEFORE})
        self.distances = nn.Linear(channels, len(EDGES) - 1)
        self.angles = nn.Linear(channels, sum(ANGLE_BINS))

    def forward(
        self, reading: Reading, templates: Sequence[Tensor] = (), depth: int | None = None
    ) -> tuple[Tensor, list[Draft]]:
        """Return the pairs after `depth` blocks, which `distance_logits` and `angles` read, and any drafts."""
        bands, drafts = self.input(reading), []
        for name, block in self.blocks[:depth].named_children():
            if templates and name in self.templates:
                bands = self.templates[name](bands, *templates)
            if name in self.shapes:
                bands, draft = self.shapes[name](bands)
                drafts.append(draft)
            bands = block(bands)
        return torch.cat(list(map(_norm, bands))), drafts

    def distance_logits(self, pairs: Tensor) -> Tensor:
        logits = self.distances(pairs).float()
        return logits + logits.transpose(0, 1)
