"""What the recipes of the three networks on ESM-2 share. They want a GPU, and run on a CPU in hours."""

import sys
from pathlib import Path

from safetensors.numpy import save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import Domain

from skaspf.language import shipped_weights_path
from skaspf.language.backbone import Backbone
from skaspf.language.residues import Residues, read_many
from skaspf.language.training import weights_of


def read_domains(backbone: Backbone, domains: list[Domain]) -> dict[str, Residues]:
    """Read domains once, and keep their features on the device: 18 KB a residue."""
    sequences = [domain.protein.sequence for domain in domains]
    return {domains[k].protein.id: residues for k, residues in read_many(backbone, sequences)}


def ship(network, name: str) -> None:
    """Write a network's weights into the package."""
    shipped_weights_path(name).parent.mkdir(exist_ok=True)
    save_file(weights_of(network), shipped_weights_path(name))
