"""Train the shipped weights of `DistogramRegressor` on ``train`` domains. Over seven CPU-hours; it resumes if stopped.

Run ``language_features.py``, ``language_embedding.py`` and ``distogram_templates.py`` first. To get far on little
computing, the network grows as it learns, and meets templates and whole long chains late. The learning rate rises and
falls once in each of three rounds: the first trains a plain network of ten blocks, the second the whole, and the third
makes it general, with long domains, rare superfamilies and readings that lack some channels.

Expect weights like the shipped ones, not the same. Those saw as many chains, but in two processes, and on a schedule
by the clock. Their first round had neither the loss on near bins nor the templates' profile scores, and the first two
had no template of 300 residues or more.
"""

import argparse
from collections import Counter
from itertools import islice
from math import ceil
from typing import NamedTuple

import language_features as features
import numpy as np
import torch
from distogram_templates import stored_sets, training_domains
from reference_data import WORK

from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._training import Example, chain_loss, random_crop
from skaspf.language.backbone import Reading
from skaspf.language.training import Trainer, weights_of


class Stage(NamedTuple):
    steps: int
    blocks: int
    crop: int
    chains_in_a_step: int
    has_templates: bool


PLAIN = [
    Stage(3000, 2, 144, 2, False),
    Stage(2500, 4, 144, 2, False),
    Stage(1900, 7, 160, 2, False),
    Stage(1200, 10, 160, 3, True),
    Stage(800, 10, 256, 3, True),
]
WHOLE = [Stage(5400, 12, 160, 3, True), Stage(2600, 12, 256, 3, True)]
GENERAL = [Stage(2330, 12, 192, 3, True), Stage(1120, 12, 384, 3, True)]
SHORT = 256
SHARE_OF_STATES, TEMPERATURE = 0.85, 1.05
"""Chosen by the likelihood of the ``validation`` distances; see `temper`."""


def draw(rng, general):
    """Yield domains without end. Those of large superfamilies come less often, so that more kinds of structure do.

    Long domains come in the general round alone, and there twice as often as the rest.
    """
    domains = [domain for domain in training_domains() if general or len(domain.protein) <= SHORT]
    sizes, power = Counter(domain.superfamily for domain in domains), -0.5 if general else -0.25
    shares = np.array([sizes[d.superfamily] ** power * (1 + (len(d.protein) > SHORT)) for d in domains])
    while True:
        counts = (shares / shares.mean() + rng.random(len(shares))).astype(int)
        yield from (domains[k] for k in rng.permutation(np.repeat(range(len(domains)), counts)))


def weakened(reading, rng):
    """Drop some channels and heads along a whole chain, and at times all its states, by which it could be known."""

    def kept(count, rate):
        return features.backbone().tensor((rng.random(count) >= rate) / (1 - rate)).to(reading.states.dtype)

    states = reading.states * kept(reading.states.shape[-1], 0.25) * float(rng.random() > 0.1)
    return Reading(states, reading.attention * kept(len(reading.attention), 0.08)[:, None, None])


@torch.no_grad()
def temper(network):
    """Undo some overfitting: the network knows training domains by their hidden states, and so grows too sure."""
    network.input.states[0].project.weight *= SHARE_OF_STATES
    for parameter in network.distances.parameters():
        parameter /= TEMPERATURE
    return network


def with_all_heads(network):
    """Return the weights, with zeros for the attention heads that training did not see."""
    weights = weights_of(network)
    seen = weights["input.attention.weight"]
    weights["input.attention.weight"] = np.zeros((len(seen), features.backbone().shape.heads), seen.dtype)
    weights["input.attention.weight"][:, features.kept_heads().cpu()] = seen
    return weights


def train_round(network, stages, learning_rate, checkpoint, general=False):
    """Train in place, from the checkpoint if there is one."""
    trainer, done, losses = Trainer(network, learning_rate), 0, []
    parts = [network, *trainer.optimizers]
    if checkpoint.exists():
        done, states = torch.load(checkpoint, features.backbone().device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    schedule, rng = [stage for stage in stages for _ in range(stage.steps)], np.random.default_rng(done)
    domains = draw(rng, general)
    for step, stage in enumerate(schedule[done:], done + 1):
        for domain in islice(domains, stage.chains_in_a_step):
            example = Example(domain.protein, None, stored_sets(domain) if stage.has_templates else [None])
            span = random_crop(len(domain.protein), stage.crop, rng)
            reading = features.reading(domain, span)
            reading = weakened(reading, rng) if general else reading
            loss = chain_loss(network, features.backbone(), example, span, reading, rng, stage.blocks)
            loss.backward()
            losses.append(loss.item() * 128 / len(reading.states))
        trainer.step((step - 1) / len(schedule))
        if step % 100 == 0 or step == len(schedule):
            print(f"step {step} of {len(schedule)}, {stage.blocks} blocks, loss {np.mean(losses):.3f}", flush=True)
            losses.clear()
            torch.save((step, [part.state_dict() for part in parts]), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)


def train(length):
    torch.manual_seed(0)
    backbone = features.backbone()
    network = DistogramNetwork(backbone.shape._replace(heads=features.N_HEADS)).to(backbone.device)
    plain, whole, general = (
        [stage._replace(steps=ceil(length * stage.steps)) for stage in stages] for stages in (PLAIN, WHOLE, GENERAL)
    )

    shapes, later_templates = network.shapes, network.templates.pop("5")
    network.shapes = torch.nn.ModuleDict()
    train_round(network, plain, 2.5e-3, WORK / "distogram_plain.pt")

    # The new parts start silent. The second look at the templates otherwise starts as a copy of the first.
    later_templates.load_state_dict(network.templates["0"].state_dict())
    torch.nn.init.zeros_(later_templates.output.weight)
    network.shapes, network.templates["5"] = shapes, later_templates
    train_round(network, whole, 2e-3, WORK / "distogram_whole.pt")
    train_round(network, general, 1.5e-3, WORK / "distogram_general.pt", general=True)
    return with_all_heads(temper(network))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=float, default=1, help="train this many times as long as the shipped weights")
    features.ship(train(parser.parse_args().length), "distogram")
