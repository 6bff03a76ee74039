"""Train the shipped weights of `DistogramRegressor` on ``train`` domains, for a given time. It resumes if stopped.

Run ``language_features.py``, ``language_embedding.py`` and ``distogram_templates.py`` first. To get far on little
computing, the network grows deeper as it learns, and meets templates and whole long chains late.
"""

import argparse
import time
from collections import Counter

import language_features as features
import numpy as np
import torch
from reference_data import WORK, scop_domains

from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._training import Example, chain_loss, random_crop
from skaspf.language.training import Trainer, weights_of

CHECKPOINT = WORK / "distogram.pt"
STAGES = [
    # from this share of the time: blocks, crop, chains in a step, templates
    (0.00, 2, 144, 2, False),
    (0.10, 4, 144, 2, False),
    (0.25, 7, 160, 2, False),
    (0.45, 10, 160, 3, True),
    (0.75, 10, 256, 3, True),
]


def training_domains():
    return [domain for domain in scop_domains("train") if len(domain.protein) <= features.LONGEST]


def template_sets(domain):
    from distogram_templates import stored_sets

    return stored_sets(domain)


def draw(rng):
    """Yield domains without end. Those of large superfamilies come less often, so that more kinds of structure do."""
    while True:
        domains = training_domains()
        sizes = Counter(domain.superfamily for domain in domains)
        shares = np.array([sizes[domain.superfamily] ** -0.25 for domain in domains])
        counts = (shares / shares.mean() + rng.random(len(shares))).astype(int)
        yield from (domains[k] for k in rng.permutation(np.repeat(range(len(domains)), counts)))


def with_all_heads(network):
    """Return the weights, with zeros for the attention heads that training did not see."""
    weights = weights_of(network)
    seen = weights["input.attention.weight"]
    weights["input.attention.weight"] = np.zeros((len(seen), features.backbone().shape.heads), seen.dtype)
    weights["input.attention.weight"][:, features.kept_heads().cpu()] = seen
    return weights


def train(minutes):
    torch.manual_seed(0)
    backbone = features.backbone()
    network = DistogramNetwork(backbone.shape._replace(heads=features.N_HEADS)).to(backbone.device)
    trainer, steps, spent = Trainer(network, learning_rate=2.5e-3), 0, 0.0
    parts = [network, *trainer.optimizers]
    if CHECKPOINT.exists():
        steps, spent, states = torch.load(CHECKPOINT, backbone.device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    rng, start, losses = np.random.default_rng(steps), time.monotonic() - spent, []
    domains = draw(rng)
    while (progress := (spent := time.monotonic() - start) / (60 * minutes)) < 1:
        _, depth, crop, batch_size, has_templates = max(stage for stage in STAGES if stage[0] <= progress)
        for _ in range(batch_size):
            domain = next(domains)
            example = Example(domain.protein, None, template_sets(domain) if has_templates else [None])
            span = random_crop(len(domain.protein), crop, rng)
            loss = chain_loss(network, backbone, example, span, features.reading(domain, span), rng, depth)
            loss.backward()
            losses.append(loss.item() * 128 / len(domain.protein.sequence[span]))
        trainer.step(progress)
        if (steps := steps + 1) % 100 == 0:
            print(f"step {steps}, {spent / 60:.1f} minutes, {depth} blocks, loss {np.mean(losses):.3f}", flush=True)
            losses.clear()
            torch.save((steps, spent, [part.state_dict() for part in parts]), CHECKPOINT.with_suffix(".partial"))
            CHECKPOINT.with_suffix(".partial").replace(CHECKPOINT)
    return with_all_heads(network)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=75)
    features.ship(train(parser.parse_args().minutes), "distogram")
