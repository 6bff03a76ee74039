"""Embeddings in which structurally equivalent residues, and chains of one fold, lie close together."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from skaspf.language import shipped_weights
from skaspf.language.backbone import Backbone, Shape
from skaspf.language.residues import ResidueNetwork, Residues, stack
from skaspf.language.store import CHAIN_SIZE, RESIDUE_SIZE, Embedding
from skaspf.language.training import with_weights


class EmbeddingNetwork(ResidueNetwork):
    def __init__(self, shape: Shape, dropout: float = 0.2) -> None:
        super().__init__(shape, RESIDUE_SIZE + CHAIN_SIZE, channels=224, depth=2, dropout=dropout)

    def embed(self, residues: Residues) -> tuple[Tensor, Tensor]:
        """Return unit vectors for the residues, B × L × 64, and for the chains, B × 128."""
        local, shared = self(residues).split([RESIDUE_SIZE, CHAIN_SIZE], dim=-1)
        return F.normalize(local, dim=-1), F.normalize((shared * residues.mask[..., None]).sum(1), dim=-1)


@lru_cache(maxsize=1)
def shipped_network(backbone: Backbone) -> EmbeddingNetwork:
    return with_weights(EmbeddingNetwork(backbone.shape), shipped_weights("embedding")).to(backbone.device)


@torch.no_grad()
def embed(backbone: Backbone, residues: Residues) -> Embedding:
    """Embed one chain with the shipped weights."""
    with backbone.precision():
        local, whole = shipped_network(backbone).embed(stack([residues]))
    return Embedding.from_unit_vectors(local[0].cpu().numpy(), whole[0].cpu().numpy())
