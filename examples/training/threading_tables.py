"""Count the environment scores and the three potentials from the ``train`` domains. Under a minute."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import scop_domains

from skaspf.core.shipped import FOLDER
from skaspf.templates._counts import environment_scores
from skaspf.templates._potential import KINDS, KnowledgePotential

if __name__ == "__main__":
    proteins = [domain.protein for domain in scop_domains("train")]
    tables = {kind: KnowledgePotential(kind).fit(proteins).energies_ for kind in KINDS}
    tables["environments"] = environment_scores(proteins)
    np.savez_compressed(FOLDER / "templates/tables.npz", **tables)
