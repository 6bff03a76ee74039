"""Make the shipped parameters of skaspf.secondary, in about six minutes on one core.

    python examples/training/secondary.py [gor] [window_network] [phd] [trace]

No relative of CB513 or RS126 is trained on. The scores printed are on the SCOP validation split, which flatters PHD:
JPred4's training set overlaps it.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))

from secondary_data import jpred4, scop

from skaspf.core.alphabet import encode
from skaspf.core.atoms import CA
from skaspf.core.shipped import FOLDER
from skaspf.core.states import EIGHT_STATES, encode_states
from skaspf.secondary import GORClassifier, PHDClassifier, WindowNetworkClassifier
from skaspf.secondary._network import forward, train
from skaspf.secondary._trace import trace_windows


def numbered(prefix, layers):
    return {f"{prefix}{k}": layer for k, layer in enumerate(layers)}


def fitted(model, X, y):
    validation = scop("validation")
    print(f"{model}: Q3 {model.fit(X, y).score(validation.X, validation.y):.3f} from lone sequences")
    return model


def gor():
    chains = scop("train")
    model = fitted(GORClassifier(), chains.X, chains.y)
    return {"prior": model.prior_, "information": model.information_, "pair_information": model.pair_information_}


def window_network():
    chains = scop("train")
    return numbered("layer", fitted(WindowNetworkClassifier(), chains.X, chains.y).layers_)


def thinned(protein, random, *, conserved):
    """Return a protein with the profile of a made-up alignment of up to 50 rows, drawn from its real profile.

    The rows either repeat the protein's own letters to some degree, or share a few `conserved` letters in each column.
    """
    frequencies, own = protein.profile.astype(float), np.eye(21)[encode(protein.sequence), :20]
    depth = int(np.exp(random.uniform(0, 4)))
    if conserved:
        frequencies = random.gamma(np.exp(random.uniform(-0.7, 1.8)) * frequencies + own + 1e-3)
    else:
        own = own * (1 + depth * random.uniform(0, 0.6))
    return replace(protein, profile=own + random.multinomial(depth, frequencies / frequencies.sum(1, keepdims=True)))


def phd():
    """PSI-BLAST profiles are deep and smooth, but users also bring shallow alignments and lone sequences."""
    chains, lone = jpred4("dssp").where(lambda record: not record["near_secondary_test"]), scop("train")
    random = np.random.default_rng(0)
    shallow = [thinned(protein, random, conserved=k % 2) for k in range(4) for protein in chains.X]
    model = fitted(PHDClassifier(alpha=60, max_epochs=4), chains.X + shallow + lone.X, 5 * chains.y + lone.y)
    arrays = {}
    for k, (first, second) in enumerate(model.jury_):
        arrays |= numbered(f"pair{k}_first", first) | numbered(f"pair{k}_second", second)
    return arrays


def trace():
    """Only the experimental Cα atoms are used, and half of the chains get the noise of a poor structure."""
    random = np.random.RandomState(0)

    def table(chains, noise):
        traces = [protein.coordinates[:, CA] for protein in chains.X]
        traces = [ca + random.normal(0, max(random.uniform(-noise, noise), 0), ca.shape) for ca in traces]
        return trace_windows(traces), encode_states("".join(chains.y), EIGHT_STATES)

    windows, labels = table(scop("train"), noise=0.4)
    layers = train(windows.__getitem__, labels, hidden=(96, 48), alpha=10, max_epochs=12, random=random, n_classes=8)
    windows, labels = table(scop("validation"), noise=0)
    print(f"Cα traces: Q8 {np.mean(forward(layers, windows[:]).argmax(axis=1) == labels):.3f}")
    return numbered("layer", layers)


if __name__ == "__main__":
    recipes = {recipe.__name__: recipe for recipe in (gor, window_network, phd, trace)}
    for name in sys.argv[1:] or recipes:
        arrays = {key: array.astype(np.float16) for key, array in recipes[name]().items()}
        np.savez_compressed(FOLDER / f"secondary/{name}.npz", **arrays)
