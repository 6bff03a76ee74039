"""Fit the distances expected from a sequence alone to SCOP ``train``, and write skaspf/geometry/globule.json."""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from skaspf.core.alphabet import encode
from skaspf.geometry import _globule

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import scop_domains

N_PAIRS = 300
rng = np.random.default_rng(0)


def sampled_pairs(protein):
    """Return the codes, some pairs (a third of them close in sequence) and their distances."""
    first, second = rng.integers(len(protein), size=(2, N_PAIRS))
    second[::3] = first[::3] + rng.geometric(0.2, N_PAIRS // 3)
    valid = (first != second) & (second < len(protein))
    first, second = first[valid], second[valid]
    return encode(protein.sequence), first, second, np.linalg.norm(protein.cb[first] - protein.cb[second], axis=1)


def named(vector):
    shape, polarity, window = np.split(vector, [7, 27])
    return {"shape": shape, "polarity": np.append(polarity - polarity.mean(), 0), "window": window}  # X is average


def main():
    chains = [sampled_pairs(domain.protein) for domain in scop_domains("train")[::6]]

    def misses(vector):
        parameters = named(vector)
        return np.concatenate([_globule.expected_distances(*pairs, parameters) - true for *pairs, true in chains])

    start = np.concatenate([[5.4, 0.5, 5.5, 0.3, 4, 0.2, 3], np.zeros(20), np.full(7, 0.3)])
    fit = least_squares(misses, start, loss="soft_l1", x_scale=0.1, ftol=1e-4)
    print(f"mean absolute error {np.abs(fit.fun).mean():.2f} Å")
    text = json.dumps({name: values.round(4).tolist() for name, values in named(fit.x).items()})
    Path(_globule.__file__).with_name("globule.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
