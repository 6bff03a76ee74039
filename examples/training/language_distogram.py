"""Train the shipped weights of `DistogramRegressor` on ``train`` domains, for a given time. It resumes if stopped."""

import argparse
import time
from collections import Counter

import numpy as np
import torch
from language_common import ship
from reference_data import WORK, scop_domains
from safetensors.numpy import save_file

from skaspf.distogram import _training
from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._training import Example, batch_loss, batches
from skaspf.language import DEFAULT_BACKBONE
from skaspf.language.backbone import load_backbone
from skaspf.language.training import Trainer, weights_of


def compile_for_gpu(network):
    """Fuse the element-wise work on pairs, which makes training about twice as fast."""
    torch.fx.experimental._config.use_duck_shape = False
    for mixer in network.mixers:
        mixer.compile(dynamic=True)
    for part in (network.input, network.templates):
        part.combine = torch.compile(part.combine, dynamic=True)
    _training.pair_loss = torch.compile(_training.pair_loss, dynamic=True)


@torch.no_grad()
@torch.compiler.set_stance("force_eager")
def validation_loss(network, backbone, examples):
    rng = np.random.default_rng(0)
    groups = list(batches(examples, 24, rng))
    return float(sum(len(batch) * batch_loss(network, backbone, batch, n, rng) for batch, n in groups)) / len(examples)


def train(backbone, examples, validation, folder, minutes, batch_size=24, learning_rate=3e-3, weight_decay=0.1):
    """Return the running average of the weights. `folder` gets a checkpoint, and that average, every few epochs."""
    torch.manual_seed(0)
    trainer = Trainer(DistogramNetwork(backbone.shape).to(backbone.device), learning_rate, weight_decay, memory=400)
    network, average = trainer.network.train(), trainer.average.module
    if backbone.device.type == "cuda":
        compile_for_gpu(network)
    folder.mkdir(parents=True, exist_ok=True)
    epoch, spent = 0, 0.0
    if (checkpoint := folder / "checkpoint.pt").exists():
        epoch, spent, states = torch.load(checkpoint, map_location=backbone.device)
        for part, state in zip(trainer.parts(), states, strict=True):
            part.load_state_dict(state)
    # Domains of large superfamilies are drawn less often, so that the network sees more kinds of structure.
    domains = scop_domains("train")
    sizes = Counter(domain.superfamily for domain in domains)
    shares = np.array([sizes[domain.superfamily] ** -0.35 for domain in domains])
    start, budget = time.monotonic() - spent, 60 * minutes
    while spent < budget:
        rng, losses, epoch = np.random.default_rng(epoch), [], epoch + 1
        counts = (shares / shares.mean() + rng.random(len(shares))).astype(int)
        for batch, length in batches([examples[k] for k in np.repeat(range(len(counts)), counts)], batch_size, rng):
            if (spent := time.monotonic() - start) >= budget:
                break
            if len(batch) > 1:  # a batch of one would be compiled anew
                loss = batch_loss(network, backbone, batch, length, rng)
                trainer.step(loss, spent / budget)
                losses.append(loss.detach())
        print(f"epoch {epoch}, {spent:.0f} s, loss {float(sum(losses)) / max(len(losses), 1):.4f}", flush=True)
        if epoch % 5 == 0 or spent >= budget:
            print({name: round(validation_loss(average, backbone, v), 4) for name, v in list(validation.items())}, flush=True)
            save_file(weights_of(average), folder / f"epoch_{epoch}.safetensors")
            torch.save((epoch, spent, [part.state_dict() for part in trainer.parts()]), folder / "partial.pt")
            (folder / "partial.pt").replace(checkpoint)
    return average
