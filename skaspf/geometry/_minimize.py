"""Limited-memory BFGS whose steps are capped, so that no atom jumps through another.

SciPy's has no such cap, and its own work in a step takes longer than our energy does.
"""

from collections.abc import Callable

import numpy as np

from skaspf.geometry._vectors import kernel

_MEMORY = 8
_LONGEST_MOVE = 1.5  # Å


@kernel
def _inner(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def _add(target: np.ndarray, factor: float, a: np.ndarray) -> None:
    for k in range(len(a)):
        target[k] += factor * a[k]


@kernel
def _next_move(gradient: np.ndarray, moves: np.ndarray, changes: np.ndarray, count: int) -> np.ndarray:
    """The two-loop recursion, over the last of `count` moves and changes of gradient, which are kept in a ring."""
    move, shares, curvatures = -gradient, np.empty(_MEMORY), np.empty(_MEMORY)
    oldest, scale = max(count - _MEMORY, 0), 0.01
    for age in range(count - 1, oldest - 1, -1):
        k = age % _MEMORY
        curvatures[k] = _inner(moves[k], changes[k])
        shares[k] = _inner(moves[k], move) / curvatures[k]
        _add(move, -shares[k], changes[k])
        if age == count - 1:
            scale = curvatures[k] / _inner(changes[k], changes[k])
    _add(move, scale - 1, move)
    for age in range(oldest, count):
        k = age % _MEMORY
        _add(move, shares[k] - _inner(changes[k], move) / curvatures[k], moves[k])
    return move


def minimize(
    energy: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, n_steps: int
) -> tuple[float, np.ndarray]:
    """Return the lowest energy reached in `n_steps` and its position. `energy` gives a value and a gradient."""
    position, (value, gradient) = start, energy(start)
    moves, changes = np.empty((2, _MEMORY, start.size))
    count = 0
    for _ in range(n_steps):
        move = _next_move(gradient.ravel(), moves, changes, count).reshape(start.shape)
        move *= _LONGEST_MOVE / max(np.abs(move).max(), _LONGEST_MOVE)
        for _ in range(12):
            trial = position + move
            trial_value, trial_gradient = energy(trial)
            if trial_value < value:
                break
            move *= 0.3
        else:
            break
        change = (trial_gradient - gradient).ravel()
        if _inner(move.ravel(), change) > 1e-12:
            moves[count % _MEMORY], changes[count % _MEMORY] = move.ravel(), change
            count += 1
        position, value, gradient = trial, trial_value, trial_gradient
    return value, position
