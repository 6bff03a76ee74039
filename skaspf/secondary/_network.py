"""Small networks: trained by scikit-learn, kept and run as plain arrays."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

Layers = list[np.ndarray]
"""The weights of each layer in turn, with the biases as the last row."""
Table = Callable[[Any], np.ndarray]
"""Makes the inputs of the rows that it is asked for."""

_CHUNK = 8192  # rows held in memory at once
_MIN_STEPS = 100  # per epoch; a small training set gets small batches
_MAX_BATCH = 512
_AVERAGED = 0.5  # the last share of training, over which the weights are averaged


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row of log-scores into probabilities."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def forward(layers: Layers, rows: np.ndarray) -> np.ndarray:
    """Return the class probabilities of each row."""
    for layer in layers[:-1]:
        rows = rows @ layer[:-1]
        rows += layer[-1]
        np.maximum(rows, 0, out=rows)
    return softmax(rows @ layers[-1][:-1] + layers[-1][-1])


def train(
    table: Table,
    labels: np.ndarray,
    *,
    hidden: tuple[int, ...],
    alpha: float,
    max_epochs: int,
    random: np.random.RandomState,
    start: Layers | None = None,
    n_classes: int = 3,
) -> Layers:
    """Train a multi-layer perceptron on the rows whose label is not −1, which `table` makes on request.

    The penalty `alpha` weighs against the summed loss, not its mean, so more data needs no other value. Training
    goes on from the layers `start` if they are given.
    """
    from sklearn.neural_network import MLPClassifier

    check_scalar(alpha, "alpha", Real, min_val=0)
    check_scalar(max_epochs, "max_epochs", Integral, min_val=1)
    known = np.flatnonzero(labels >= 0)
    batch = int(np.clip(len(known) // _MIN_STEPS, min(len(known), 16), _MAX_BATCH))
    network = MLPClassifier(
        hidden,
        alpha=alpha * batch / len(known) if start is None else 0,  # decay would erase what `start` knows
        batch_size=batch,
        learning_rate_init=2e-3 if start is None else 1e-4,
        shuffle=False,
        random_state=random,
    )
    network.partial_fit(table(known[:batch]), labels[known[:batch]], classes=np.arange(n_classes))
    for k, layer in enumerate(start or []):
        network.coefs_[k][:], network.intercepts_[k][:] = layer[:-1], layer[-1]

    n_chunks = -(-len(known) // _CHUNK)
    chunks = (rows for _ in range(max_epochs) for rows in np.array_split(random.permutation(known), n_chunks))
    first_averaged = int(max_epochs * n_chunks * (1 - _AVERAGED))
    mean: Layers = []
    for count, rows in enumerate(chunks, 1 - first_averaged):
        network.partial_fit(table(rows), labels[rows])
        for weights in network.coefs_:  # unused weights decay until they are subnormal, and then cost tenfold
            weights[abs(weights) < 1e-10] = 1e-10
        layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
        mean = layers if count <= 1 else [old + (new - old) / count for old, new in zip(mean, layers, strict=True)]
    return mean


def named_layers(arrays: dict[str, np.ndarray], prefix: str) -> Layers:
    """Return the arrays called `prefix` and a layer's number, in order."""
    return [arrays[name] for name in sorted(arrays) if name.startswith(prefix)]
