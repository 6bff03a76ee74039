"""A small network that turns a reading into one vector per residue."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skaspf.language.backbone import Backbone, Reading, Shape, read
from skaspf.language.windows import nearest_window, windows

_OFFSETS = (-4, -3, -2, 2, 3, 4)
N_BANDS = len(_OFFSETS) + 1
_REACH = 4


class Residues(NamedTuple):
    """The part of a reading that grows only with length."""

    states: Tensor
    """L × layers × width."""
    attention: Tensor
    """L × 7 × heads: the attention to six near residues, and the most to any far one."""


def residues_of(reading: Reading) -> Residues:
    attention = reading.attention
    position = torch.arange(attention.shape[-1], device=attention.device)
    partners = position[:, None] + position.new_tensor(_OFFSETS)
    inside = partners.clamp(0, len(position) - 1)
    near = attention[:, position[:, None], inside] * (partners == inside)
    is_far = ((position[:, None] - position).abs() > 4).to(attention.dtype)
    far = torch.cat([(heads * is_far).amax(-1, keepdim=True) for heads in attention.split(20)])
    return Residues(reading.states, torch.cat([near, far], dim=-1).permute(1, 2, 0))


def read_residues(backbone: Backbone, sequence: str) -> Residues:
    """Read a chain of any length, taking each residue from the window in which it is most central."""
    spans = windows(len(sequence))
    owners = nearest_window(np.arange(len(sequence)), spans)
    return _joined(
        Residues(*(field[backbone.tensor(owners[span] == k)] for field in residues_of(read(backbone, sequence[span]))))
        for k, span in enumerate(spans)
    )


def _joined(parts: Iterable[Residues]) -> Residues:
    return Residues(*map(torch.cat, zip(*parts, strict=True)))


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
        self.along = nn.Conv2d(channels, channels, (1, 2 * _REACH + 1), padding=(0, _REACH), groups=channels)
        self.across = nn.Sequential(
            nn.Linear(channels, channels), nn.GELU(), nn.Dropout(dropout), nn.Linear(channels, channels)
        )

    def forward(self, x: Tensor, lengths: list[int]) -> Tensor:
        normal = F.layer_norm(x, x.shape[-1:])
        # Chains lie end to end with empty rows between them, so one convolution serves all and mixes none.
        gaps = _REACH * torch.repeat_interleave(torch.tensor(lengths, device=x.device))
        rows = torch.arange(len(x), device=x.device) + gaps
        spaced = normal.new_zeros(len(x) + _REACH * len(lengths), x.shape[1]).index_copy(0, rows, normal)
        return x + self.across(normal + self.along(spaced[None, None].permute(0, 3, 1, 2))[0, :, 0].T[rows])


class ResidueNetwork(nn.Module):
    """Separable convolutions along the chain, over hidden states and attention."""

    def __init__(self, shape: Shape, outputs: int, channels: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.states = LayerMix(shape, channels, dropout)
        self.attention = nn.Sequential(
            nn.Linear(shape.heads, 24),
            nn.Flatten(-2),
            nn.GELU(),
            nn.Linear(24 * N_BANDS, channels),
        )
        self.blocks = nn.ModuleList(_Block(channels, dropout) for _ in range(depth))
        self.output = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, outputs))

    def forward(self, chains: Sequence[Residues]) -> Tensor:
        """Return the outputs of all the chains' residues, end to end."""
        residues, lengths = _joined(chains), [len(chain.states) for chain in chains]
        x = self.states(residues.states) + self.attention(residues.attention)
        for block in self.blocks:
            x = block(x, lengths)
        return self.output(x).float()
