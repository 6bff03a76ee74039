"""Embeddings in which structurally equivalent residues, and chains of one fold, lie close together."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skaspf.language import shipped_weights
from skaspf.language.backbone import Backbone, Shape
from skaspf.language.residues import N_BANDS, ResidueNetwork, Residues
from skaspf.language.store import CHAIN_SIZE, RESIDUE_SIZE, Embedding
from skaspf.language.training import with_weights


def pooled(chain: Residues) -> Tensor:
    """Return the mean of every feature over a chain, as one vector."""
    return torch.cat([field.mean(0, dtype=torch.float32).flatten() for field in chain])


class ChainNetwork(nn.Module):
    """From rows of `pooled` features to unit vectors."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        size = shape.layers * shape.width + N_BANDS * shape.heads
        self.standardise = nn.BatchNorm1d(size, eps=1e-3, affine=False)
        self.layers = nn.Sequential(nn.Dropout(0.6), nn.Linear(size, CHAIN_SIZE))

    def forward(self, features: Tensor) -> Tensor:
        return F.normalize(self.layers(self.standardise(features)).float())


class EmbeddingNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.residues = ResidueNetwork(shape, RESIDUE_SIZE, channels=192, depth=2, dropout=0.0)
        self.chain = ChainNetwork(shape)


@lru_cache(maxsize=1)
def shipped_network(backbone: Backbone) -> EmbeddingNetwork:
    return with_weights(EmbeddingNetwork(backbone.shape), shipped_weights("embedding")).to(backbone.device)


@torch.no_grad()
def embed(backbone: Backbone, chain: Residues) -> Embedding:
    """Embed one chain with the shipped weights."""
    network = shipped_network(backbone)
    with backbone.precision():
        residues = F.normalize(network.residues([chain]))
    return Embedding.from_unit_vectors(residues.cpu().numpy(), network.chain(pooled(chain)[None])[0].cpu().numpy())
