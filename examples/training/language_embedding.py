"""Train the shipped weights behind ``Threader(method="embedding")``, on ``train`` domains.

A residue's vector learns to pick out the residue that TM-align pairs with it, among those of the partner and of other
folds. A chain's vector learns to pick out its superfamily and its fold. The settings were chosen on ``validation``.
"""

import numpy as np
import torch
from language_common import read_domains, ship
from reference_data import scop_domains
from structural_alignments import structural_alignments
from torch import nn
from torch.nn import functional as F

from skaspf.language import DEFAULT_BACKBONE
from skaspf.language.backbone import load_backbone
from skaspf.language.embedding import CHAIN_SIZE, EmbeddingNetwork
from skaspf.language.residues import stack
from skaspf.language.training import Trainer, seeded

SHARPNESS = 14.0
PAIRS, LONE_DOMAINS = 32, 32
"""The aligned pairs in a batch, and the further domains, which are all that folds with one member contribute."""


def residue_loss(vectors, mask, alignments, folds, backbone):
    """Contrast each aligned residue of the first domains with the residues of the second ones, and the other way."""
    n, length = len(alignments), vectors.shape[1]
    owner = np.repeat(np.arange(n), [len(alignment.pairs) for alignment in alignments])
    positions = backbone.tensor(owner[:, None] * length + np.concatenate([a.pairs for a in alignments]))
    rivals = ((folds[:n, None] != folds[:n]) | torch.eye(n, dtype=bool, device=mask.device))[backbone.tensor(owner)]
    loss = 0
    for here, there in ((0, 1), (1, 0)):
        own, other = (slice(side * n, (side + 1) * n) for side in (here, there))
        logits = SHARPNESS * vectors[own].flatten(0, 1)[positions[:, here]] @ vectors[other].flatten(0, 1).T
        logits = logits.masked_fill(~(rivals[:, :, None] & mask[other]).flatten(1), -1e4)
        loss = loss + F.cross_entropy(logits, positions[:, there]) / 2
    return loss


def train(backbone, features, epochs=4, learning_rate=2e-3, dropout=0.2, chain_weight=0.3):
    domains, rng = scop_domains("train"), np.random.default_rng(0)
    alignments = [alignment for alignment in structural_alignments("train") if alignment.tm_score >= 0.45]
    short = [domain for domain in domains if len(domain.protein) <= 450]
    classes = {
        level: {name: k for k, name in enumerate(sorted({getattr(domain, level) for domain in domains}))}
        for level in ("superfamily", "fold")
    }
    with seeded(0):
        network = EmbeddingNetwork(backbone.shape, dropout)
        centres = nn.ParameterDict({level: 0.1 * torch.randn(len(c), CHAIN_SIZE) for level, c in classes.items()})
        trainer = Trainer(nn.ModuleList([network, centres]).to(backbone.device), learning_rate)
        steps = int(epochs * len(alignments) / PAIRS)
        for step in range(steps):
            drawn = [alignments[k] for k in rng.choice(len(alignments), PAIRS, replace=False)]
            batch = (
                [a.a for a in drawn] + [a.b for a in drawn] + [short[k] for k in rng.choice(len(short), LONE_DOMAINS)]
            )
            labels = {
                level: backbone.tensor(np.array([names[getattr(domain, level)] for domain in batch]))
                for level, names in classes.items()
            }
            residues = stack([features[domain.protein.id] for domain in batch])
            with backbone.precision():
                local, whole = network.embed(residues)
                loss = residue_loss(local, residues.mask, drawn, labels["fold"], backbone)
                for level, centre in centres.items():
                    loss = loss + chain_weight * F.cross_entropy(
                        SHARPNESS * whole @ F.normalize(centre).T, labels[level]
                    )
            trainer.step(loss, step / steps)
    return network.eval()


if __name__ == "__main__":
    backbone = load_backbone(DEFAULT_BACKBONE)
    ship(train(backbone, read_domains(backbone, scop_domains("train"))), "embedding")
