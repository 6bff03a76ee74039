"""The network that labels residues with secondary structure, and its training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skaspf.core.states import EIGHT_STATES
from skaspf.language.backbone import Backbone, Shape
from skaspf.language.residues import ResidueNetwork, Residues, read_residues
from skaspf.language.training import Trainer


def state_network(shape: Shape, dropout: float = 0.2) -> ResidueNetwork:
    return ResidueNetwork(shape, len(EIGHT_STATES), channels=160, depth=4, dropout=dropout)


def train_states(
    network: ResidueNetwork,
    backbone: Backbone,
    chains: Sequence[Residues],
    labels: Sequence[Tensor],
    *,
    epochs: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> None:
    """Train in place. A chain's labels are an L × states mask of the states that each residue may be in."""
    trainer = Trainer(network.train(), learning_rate)
    size = int(np.clip(len(chains) // 16, 1, 16))
    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(len(chains)), len(chains) // size)]
    for step, batch in enumerate(batches):
        allowed = torch.cat([labels[k] for k in batch])
        with backbone.precision():
            log_probabilities = F.log_softmax(network([chains[k] for k in batch]), dim=-1)
        losses = -torch.where(allowed, log_probabilities, -1e4).logsumexp(-1)
        losses.mean().backward()
        trainer.step(step / len(batches))
    network.eval()


@torch.no_grad()
def state_probabilities(network: ResidueNetwork, backbone: Backbone, sequence: str) -> np.ndarray:
    """Return the L × 8 probabilities of `EIGHT_STATES`."""
    residues = read_residues(backbone, sequence)
    with backbone.precision():
        return network([residues]).softmax(-1).cpu().numpy()
