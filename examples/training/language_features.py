"""Read the SCOP domains with ESM-2 once, for the recipes of the three networks on it.

It takes half a CPU-hour and 45 GB of disk, and resumes if stopped. Features are rounded to one byte each.
"""

import sys
from functools import cache
from pathlib import Path

import torch
from safetensors.numpy import save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import WORK, scop_domains

from skaspf.language import DEFAULT_BACKBONE, load_backbone, shipped_weights_path
from skaspf.language.backbone import Reading, read
from skaspf.language.residues import Residues, read_residues

FOLDER = WORK / "features"
N_HEADS, LONGEST = 160, 600
"""Whole attention maps are kept for this many heads, of domains up to this long."""
_STEPS = 44  # to a unit of attention, which reaches log(301)


@cache
def backbone():
    return load_backbone(DEFAULT_BACKBONE)


def kept_heads():
    """Return the heads that ESM-2's own contact head weighs most."""
    return backbone().model.contact_head.regression.weight[0].abs().topk(N_HEADS).indices.sort().values


def _load(domain):
    return torch.load(FOLDER / domain.protein.id, backbone().device, mmap=True)


def _widened(small):
    """Convert from float8 through a table, which is several times faster on a CPU."""
    table = torch.arange(256, device=small.device).byte().view(small.dtype).to(backbone().dtype)
    return table.index_select(0, small.view(torch.uint8).flatten().int()).view(small.shape)


def residues(domain, span=slice(None)):
    stored = _load(domain)
    return Residues(_widened(stored["s"][span]), _widened(stored["a"][span]))


def reading(domain, span=slice(None)):
    stored = _load(domain)
    return Reading(_widened(stored["s"][span]), stored["p"][:, span, span].to(backbone().dtype).div_(_STEPS))


def ship(weights, name):
    """Write weights into the package."""
    shipped_weights_path(name).parent.mkdir(exist_ok=True)
    save_file(weights, shipped_weights_path(name))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for domain in scop_domains():
        if not (path := FOLDER / domain.protein.id).exists():
            sequence = domain.protein.sequence
            states, attention = (part.to(torch.float8_e4m3fn) for part in read_residues(backbone(), sequence))
            stored = {"s": states, "a": attention}
            if domain.split != "test" and len(sequence) <= LONGEST:
                stored["p"] = (_STEPS * read(backbone(), sequence).attention[kept_heads()].float()).round().byte()
            torch.save(stored, FOLDER / "partial")
            (FOLDER / "partial").replace(path)
