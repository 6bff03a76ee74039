"""Train the shipped weights of `LanguageModelClassifier`.

It learns DSSP's eight states from the ``train`` domains that are unrelated to the secondary-structure test sets.
The settings were chosen on the ``validation`` domains that are unrelated to them too.
"""

import numpy as np
import torch
from language_common import read_domains, ship
from reference_data import scop_domains

from skaspf.core.states import EIGHT_STATES, encode_states
from skaspf.language import DEFAULT_BACKBONE
from skaspf.language.backbone import load_backbone
from skaspf.language.residues import stack
from skaspf.language.states import state_network, train_states
from skaspf.language.training import seeded

THREE_OF_EIGHT = np.array(["HHLEELLL"[EIGHT_STATES.index(state)] == np.array(list("HEL")) for state in EIGHT_STATES])


def unrelated(split):
    return [domain for domain in scop_domains(split) if not domain.near_secondary_test]


def train(backbone, features, epochs=12, learning_rate=2e-3, dropout=0.3):
    domains = unrelated("train")
    labels = [backbone.tensor(np.eye(8, dtype=bool)[encode_states(d.dssp, EIGHT_STATES)]) for d in domains]
    chains = [features[domain.protein.id] for domain in domains]
    with seeded(0):
        network = state_network(backbone.shape, dropout=dropout).to(backbone.device)
        rng = np.random.default_rng(0)
        train_states(network, backbone, chains, labels, epochs=epochs, learning_rate=learning_rate, rng=rng)
    return network


@torch.no_grad()
def validate(network, backbone, features):
    """Return Q3 and Q8."""
    domains = unrelated("validation")
    with backbone.precision():
        predicted = torch.cat([network(stack([features[d.protein.id]]))[0].softmax(-1) for d in domains]).cpu().numpy()
    observed = encode_states("".join(domain.dssp for domain in domains), EIGHT_STATES)
    q3 = THREE_OF_EIGHT[observed, (predicted @ THREE_OF_EIGHT).argmax(1)].mean()
    return round(100 * q3, 2), round(100 * (predicted.argmax(1) == observed).mean(), 2)


if __name__ == "__main__":
    backbone = load_backbone(DEFAULT_BACKBONE)
    features = read_domains(backbone, unrelated("train") + unrelated("validation"))
    network = train(backbone, features)
    print("validation Q3 and Q8:", *validate(network, backbone, features))
    ship(network, "secondary")
