"""Train the shipped weights behind ``Threader("embedding")`` on ``train`` domains, and embed every domain with them.

A residue's vector learns to pick out the residue that TM-align pairs with it, among those of the partner and of other
folds. A chain's vector learns to pick out its superfamily and its fold. The settings were chosen on ``validation``.
Run ``language_features.py`` first. About ten CPU-minutes.
"""

import language_features as features
import numpy as np
import torch
from reference_data import scop_domains
from structural_alignments import structural_alignments
from torch import nn
from torch.nn import functional as F

from skaspf.language import DEFAULT_BACKBONE
from skaspf.language.embedding import EmbeddingNetwork, embed, pooled
from skaspf.language.residues import Residues
from skaspf.language.store import CHAIN_SIZE, EmbeddingStore
from skaspf.language.training import Trainer, weights_of

SHARPNESS = 14.0
PAIRS_IN_A_STEP, CROP = 8, 128


def cropped_pair(alignment, rng):
    """Return a piece of each domain around one aligned pair, and the pairs that lie in both pieces."""
    lengths = np.array([len(alignment.a.protein), len(alignment.b.protein)])
    starts = (rng.choice(alignment.pairs) - CROP // 2).clip(0, (lengths - CROP).clip(0))
    pieces = [features.residues(d, slice(s, s + CROP)) for d, s in zip((alignment.a, alignment.b), starts, strict=True)]
    pairs = alignment.pairs - starts
    return *pieces, pairs[((pairs >= 0) & (pairs < CROP)).all(axis=1)]


def residue_loss(network, alignments, rng):
    """Contrast each aligned residue of the first domains with the residues of the second ones, and the other way."""
    backbone = features.backbone()
    first, second, pairs = zip(*(cropped_pair(alignment, rng) for alignment in alignments), strict=True)
    lengths = np.array([[len(piece.states) for piece in side] for side in (first, second)])
    positions = np.concatenate([p + start for p, start in zip(pairs, (lengths.cumsum(1) - lengths).T, strict=True)])
    folds = np.array([alignment.a.fold for alignment in alignments])
    ignored = (folds[:, None] == folds) & ~np.eye(len(folds), dtype=bool)  # these may be equivalent too
    ignored = ignored.repeat([len(p) for p in pairs], axis=0)
    with backbone.precision():
        vectors = F.normalize(network(first + second)).split(lengths.sum(1).tolist())
    loss = 0
    for here, there in ((0, 1), (1, 0)):
        logits = SHARPNESS * vectors[here][positions[:, here]] @ vectors[there].T
        logits = logits.masked_fill(backbone.tensor(ignored.repeat(lengths[there], axis=1)), -1e4)
        loss = loss + F.cross_entropy(logits, backbone.tensor(positions[:, there]))
    return loss / 2


def train_residues(network, alignments, rng):
    """Take one pass over the alignments."""
    trainer = Trainer(network.train(), learning_rate=3e-3)
    batches = np.array_split(rng.permutation(len(alignments)), len(alignments) // PAIRS_IN_A_STEP)
    for step, batch in enumerate(batches):
        residue_loss(network, [alignments[k] for k in batch], rng).backward()
        trainer.step(step / len(batches))


def pooled_views(domain, rng):
    """Return the pooled features of a domain, and of two random pieces of it."""
    chain, length = features.residues(domain), len(domain.protein)
    sizes = (length * rng.uniform(0.5, 0.9, 2)).astype(int)
    spans = [slice(None), *(slice(s, s + n) for s, n in zip(rng.integers(length - sizes), sizes, strict=True))]
    return torch.stack([pooled(Residues(*(field[span] for field in chain))) for span in spans])


def train_chains(network, domains, views, rng, epochs=4, sharpness=8):
    levels = [
        np.unique([getattr(d, level) for d in domains], return_inverse=True)[1] for level in ("superfamily", "fold")
    ]
    centres = nn.ParameterList(0.1 * torch.randn(labels.max() + 1, CHAIN_SIZE) for labels in levels)
    trainer = Trainer(nn.ModuleList([network, centres]).to(views.device).train(), learning_rate=2e-3)
    shares = np.bincount(levels[0])[levels[0]] ** -0.4
    steps = epochs * len(domains) // 256
    for step in range(steps):
        batch = rng.choice(len(domains), 256, p=shares / shares.sum())
        vectors = sharpness * network(views[batch, rng.integers(3, size=256)])
        for centre, labels in zip(centres, levels, strict=True):
            F.cross_entropy(vectors @ F.normalize(centre).T, features.backbone().tensor(labels[batch])).backward(
                retain_graph=True
            )
        trainer.step(step / steps)


def fill_store(domains):
    """Put the domains' embeddings where a `Threader` looks for them, which saves reading them all again."""
    store = EmbeddingStore(DEFAULT_BACKBONE, None, cache=True)
    for domain in domains:
        store.save(domain.protein.sequence, embed(features.backbone(), features.residues(domain)))


def is_short(domain):
    """Longer domains cost much and add few pairs."""
    return len(domain.protein) < 300


def good_alignments(split):
    return [
        alignment
        for alignment in structural_alignments(split)
        if alignment.tm_score >= 0.45 and all(map(is_short, (alignment.a, alignment.b)))
    ]


if __name__ == "__main__":
    torch.manual_seed(0)
    rng, backbone = np.random.default_rng(0), features.backbone()
    domains = list(filter(is_short, scop_domains("train")))
    network = EmbeddingNetwork(backbone.shape).to(backbone.device)
    train_residues(network.residues, good_alignments("train"), rng)
    train_chains(network.chain, domains, torch.stack([pooled_views(domain, rng) for domain in domains]), rng)
    features.ship(weights_of(network), "embedding")
    fill_store(scop_domains())
