"""Training small networks on a frozen backbone, and moving their weights in and out of plain arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    """Return a network's weights as float16 arrays."""
    return {name: value.detach().half().cpu().numpy() for name, value in network.state_dict().items()}


def with_weights(network: Network, weights: Mapping[str, np.ndarray]) -> Network:
    """Fill a network with saved weights, ready to predict."""
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        raise ValueError(
            "the weights were trained on another backbone; use that one, or train new weights with init=None"
        ) from error
    return network.eval()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch for a block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def default_rate(learning_rate: float | None, *, fine_tuning: bool) -> float:
    if learning_rate is None:
        return 3e-4 if fine_tuning else 3e-3
    if not learning_rate > 0:
        raise ValueError(f"learning_rate must be positive, not {learning_rate}")
    return learning_rate


class Trainer:
    """Muon for the weight matrices and AdamW for the rest.

    The learning rate rises over the first 2% of training and falls to nothing over the last 70%.
    """

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float = 0.05) -> None:
        matrices = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) >= 32]
        others = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
        self.network, self.learning_rate = network, learning_rate
        self.optimizers = [
            torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01),
        ]

    def step(self, progress: float) -> None:
        """Descend on the gradients gathered so far, at a point of training between 0 and 1."""
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self.learning_rate * min(0.1 + progress / 0.02, 1, (1 - progress) / 0.7)
            optimizer.step()
            optimizer.zero_grad()
