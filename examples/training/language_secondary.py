"""Train the shipped weights of `LanguageModelClassifier`. Run ``language_features.py`` first. Five CPU-minutes.

It learns DSSP's eight states from the ``train`` domains that are unrelated to the secondary-structure test sets.
The settings were chosen on the ``validation`` domains that are unrelated to them too.
"""

import language_features as features
import numpy as np
import torch
from secondary_data import scop

from skaspf.core.states import EIGHT_STATES, THREE_STATES, decode_states, encode_states, reduce_states
from skaspf.language.states import state_network, train_states
from skaspf.language.training import weights_of
from skaspf.metrics import q3_score


class FromDisk:
    """The features of domains, as a sequence that reads them on demand."""

    def __init__(self, domains):
        self.domains = domains

    def __len__(self):
        return len(self.domains)

    def __getitem__(self, k):
        return features.residues(self.domains[k])


def train(epochs=6, learning_rate=3e-3):
    torch.manual_seed(0)
    backbone, chains = features.backbone(), scop("train")
    labels = [backbone.tensor(np.eye(8, dtype=bool)[encode_states(states, EIGHT_STATES)]) for states in chains.y]
    network, rng = state_network(backbone.shape).to(backbone.device), np.random.default_rng(0)
    train_states(
        network, backbone, FromDisk(chains.records), labels, epochs=epochs, learning_rate=learning_rate, rng=rng
    )
    return network


@torch.no_grad()
def validation_q3(network):
    chains, three_of_eight = scop("validation"), np.eye(3)[encode_states(reduce_states(EIGHT_STATES), THREE_STATES)]
    with features.backbone().precision():
        probabilities = [network([features.residues(domain)]).softmax(-1).cpu().numpy() for domain in chains.records]
    return q3_score(chains.y, [decode_states((eight @ three_of_eight).argmax(1)) for eight in probabilities])


if __name__ == "__main__":
    network = train()
    print(f"Q3 on validation: {validation_q3(network):.4f}")
    features.ship(weights_of(network), "secondary")
