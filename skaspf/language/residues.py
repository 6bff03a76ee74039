"""A small network that turns a reading into one vector per residue."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from skaspf.language.backbone import Backbone, Reading, Shape, read
from skaspf.language.windows import nearest_window, windows

_OFFSETS = (-4, -3, -2, 2, 3, 4)
_GPU_PAIRS = 600_000


class Residues(NamedTuple):
    """The part of a reading that grows only with length, for one chain or with a leading batch axis."""

    states: Tensor
    """L × layers × width."""
    attention: Tensor
    """L × 7 × heads: the attention to six near residues, and the most to any far one."""
    mask: Tensor


def residues_of(reading: Reading) -> Residues:
    attention = reading.attention
    length = attention.shape[-1]
    position = torch.arange(length, device=attention.device)
    partners = position[:, None] + torch.tensor(_OFFSETS, device=attention.device)
    inside = partners.clamp(0, length - 1)
    near = attention[:, :, position[:, None], inside] * ((partners == inside) & reading.mask[:, inside])[:, None]
    is_far = ((position[:, None] - position).abs() > 4) & reading.mask[:, None, None]
    far = torch.cat([(heads * is_far).amax(-1, keepdim=True) for heads in attention.split(40, dim=1)], dim=1)
    return Residues(reading.states, torch.cat([near, far], dim=-1).permute(0, 2, 3, 1), reading.mask)


def read_residues(backbone: Backbone, sequence: str) -> Residues:
    """Read a chain of any length, taking each residue from the window in which it is most central."""
    spans = windows(len(sequence))
    owners = nearest_window(np.arange(len(sequence)), spans)
    parts = [
        [field[0, backbone.tensor(owners[span] == k)] for field in residues_of(read(backbone, sequence[span]))]
        for k, span in enumerate(spans)
    ]
    return Residues(*map(torch.cat, zip(*parts, strict=True)))


def read_many(backbone: Backbone, sequences: Sequence[str]) -> Iterator[tuple[int, Residues]]:
    """Yield every sequence's index and residues, longest first. A GPU reads chains of similar length together."""
    order = sorted(range(len(sequences)), key=lambda k: -len(sequences[k]))
    while order:
        length = -(-len(sequences[order[0]]) // 8) * 8
        count = max(1, min(_GPU_PAIRS // length**2, 128)) if backbone.device.type == "cuda" else 1
        batch, order = order[:count], order[count:]
        if len(batch) == 1:
            yield batch[0], read_residues(backbone, sequences[batch[0]])
            continue
        residues = residues_of(backbone.read_batch([sequences[k] for k in batch], length))
        for row, k in enumerate(batch):
            yield k, Residues(*(field[row, : len(sequences[k])].contiguous() for field in residues))


def stack(chains: Sequence[Residues]) -> Residues:
    """Pad chains into a batch."""
    return Residues(*(pad_sequence(list(field), batch_first=True) for field in zip(*chains, strict=True)))


class LayerMix(nn.Module):
    """A learned blend of the backbone's layers, channel by channel, projected to `channels`."""

    def __init__(self, shape: Shape, channels: int, dropout: float) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.linspace(1, 0.3, shape.layers)[:, None].repeat(1, shape.width) / 3)
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(shape.width, channels)

    def forward(self, states: Tensor) -> Tensor:
        return self.project(self.dropout((states * self.shares.to(states.dtype)).sum(-2)))


class _Block(nn.Module):
    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__()
        self.along = nn.Conv1d(channels, channels, 9, padding="same", groups=channels)
        self.across = nn.Sequential(
            nn.Linear(channels, channels), nn.GELU(), nn.Dropout(dropout), nn.Linear(channels, channels)
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        normal = F.layer_norm(x, x.shape[-1:]) * mask[..., None]
        return x + self.across(normal + self.along(normal.mT).mT)


class ResidueNetwork(nn.Module):
    """Separable convolutions along the chain, over hidden states and attention."""

    def __init__(self, shape: Shape, outputs: int, channels: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.states = LayerMix(shape, channels, dropout)
        self.attention = nn.Sequential(
            nn.Dropout(dropout / 2),
            nn.Linear(shape.heads, 24),
            nn.Flatten(-2),
            nn.GELU(),
            nn.Linear(24 * (len(_OFFSETS) + 1), channels),
        )
        self.blocks = nn.ModuleList(_Block(channels, dropout) for _ in range(depth))
        self.output = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, outputs))

    def forward(self, residues: Residues) -> Tensor:
        x = self.states(residues.states) + self.attention(residues.attention)
        for block in self.blocks:
            x = block(x, residues.mask)
        return self.output(x).float()
