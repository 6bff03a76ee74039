"""Train the network for distances from a sequence alone on SCOP ``train``, and ship it.

It needs PyTorch, and about a minute.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.core.shipped import FOLDER
from skaspf.geometry import _globule

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import scop_domains

N_PAIRS, N_EPOCHS, BATCH_SIZE = 600, 7, 8
LAYERS = {
    "window": (8 * _globule.WINDOW, 64),
    "residue": (64, 32),
    **dict.fromkeys(("first", "second", "between", "whole", "pair"), (32, 32)),
    "places": (5, 32),
    "output": (32, 1),
}
rng = np.random.default_rng(0)
torch.manual_seed(0)


def error(weights, codes, points):
    """Return the mean absolute error over some pairs of one chain, a quarter of them close in sequence."""
    first, second = np.sort(rng.integers(len(codes), size=(2, N_PAIRS)), axis=0)
    second[::4] = first[::4] + rng.geometric(0.15, N_PAIRS // 4)
    valid = (first != second) & (second < len(codes))
    first, second = first[valid], second[valid]
    relative = _globule.relative_distances(
        weights, *map(torch.from_numpy, _globule.network_inputs(codes, first, second))
    )
    typical = torch.from_numpy(_globule.typical_distances(second - first, len(codes)))
    return (relative * typical - (points[first] - points[second]).norm(dim=1)).abs().mean()


def main():
    train, validation = (
        [(encode(domain.protein.sequence), torch.tensor(domain.protein.cb)) for domain in scop_domains(split)]
        for split in ("train", "validation")
    )
    weights = {"letters": torch.randn(UNKNOWN + 2, 8) * (torch.arange(UNKNOWN + 2) != UNKNOWN)[:, None] / 2}
    for name, (n_in, n_out) in LAYERS.items():
        weights[name] = torch.randn(n_in, n_out) / n_in**0.5 * (0.05 if name == "output" else 0.7)
        weights[f"{name}_bias"] = torch.zeros(n_out)
    optimizer = torch.optim.AdamW([values.requires_grad_() for values in weights.values()], fused=True)
    n_batches = len(train) // BATCH_SIZE
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, total_steps=N_EPOCHS * n_batches, pct_start=0.1)
    for epoch in range(N_EPOCHS):
        for batch in np.array_split(rng.permutation(len(train)), n_batches):
            optimizer.zero_grad()
            sum(error(weights, *train[k]) for k in batch).backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            print(
                f"epoch {epoch + 1}: validation MAE {np.mean([error(weights, *chain) for chain in validation]):.2f} Å"
            )
    arrays = {name: values.detach().numpy().astype("f2") for name, values in weights.items()}
    np.savez_compressed(FOLDER / "geometry/globule.npz", **arrays)


if __name__ == "__main__":
    main()
