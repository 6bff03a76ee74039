"""Batches and the loss for training the distogram network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skaspf.core.atoms import CA, C, N
from skaspf.core.protein import Protein, pairwise_distances
from skaspf.distogram._bins import ANGLE_BINS, EDGES
from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._templates import Templates
from skaspf.language.backbone import Backbone
from skaspf.language.training import Trainer, default_rate, seeded, weights_of, with_weights

CROP = 320
_CONTACT_BINS = int(np.searchsorted(EDGES, 8.0))
_ANGLE_RADIUS = 16.0


@dataclass(frozen=True)
class Example:
    """A training chain. Each time that it is seen, it comes with one of its sets of templates."""

    protein: Protein
    distances: np.ndarray | None = None
    """The target, if not the protein's own structure."""
    template_sets: Sequence[Templates | None] = field(default=(None,))


def batches(examples: Sequence[Example], size: int, rng: np.random.Generator) -> Iterator[tuple[list[Example], int]]:
    """Yield one epoch of batches, each of similar lengths and with its padded length. `size` holds at 160 residues."""
    lengths = np.array([min(-(-len(example.protein) // 16) * 16, CROP) for example in examples])
    order = np.lexsort((rng.random(len(examples)), -lengths))
    groups = []
    while len(order):
        count = max(1, round(size * (160 / max(lengths[order[0]], 48)) ** 1.5))
        groups.append(order[:count])
        order = order[count:]
    for k in rng.permutation(len(groups)):
        yield [examples[i] for i in groups[k]], int(lengths[groups[k][0]])


def train(
    backbone: Backbone,
    examples: Sequence[Example],
    weights: Mapping[str, np.ndarray] | None,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float | None,
    seed: int,
) -> dict[str, np.ndarray]:
    """Return weights trained on examples, from `weights` or from nothing."""
    rng = np.random.default_rng(seed)
    with seeded(seed):
        network = DistogramNetwork(backbone.shape)
        if weights:
            with_weights(network, weights)
        trainer = Trainer(network.to(backbone.device).train(), default_rate(learning_rate, fine_tuning=bool(weights)))
        steps = [batch for _ in range(epochs) for batch in batches(examples, batch_size, rng)]
        for step, (batch, length) in enumerate(steps):
            trainer.step(batch_loss(network, backbone, batch, length, rng), step / len(steps))
    return weights_of(network)


def batch_loss(
    network: DistogramNetwork, backbone: Backbone, batch: list[Example], length: int, rng: np.random.Generator
) -> Tensor:
    """Return the loss on random crops of a batch, of which half have some residues hidden from the language model."""
    starts = [rng.integers(max(len(example.protein) - length, 0) + 1) for example in batch]
    spans = [slice(start, start + length) for start in starts]
    distances = np.full((len(batch), length, length), np.nan, np.float32)
    atoms = np.full((len(batch), length, 5, 3), np.nan, np.float32)
    sequences, templates = [], []
    for k, (example, span) in enumerate(zip(batch, spans, strict=True)):
        sequences.append(example.protein.sequence[span])
        n = len(sequences[-1])
        if example.distances is None:
            distances[k, :n, :n] = pairwise_distances(example.protein.cb[span])
            atoms[k, :n] = example.protein.coordinates[span]  # type: ignore[index]
        else:
            distances[k, :n, :n] = example.distances[span, span]
        chosen = example.template_sets[rng.integers(len(example.template_sets))]
        templates.append(None if chosen is None else chosen.crop(span).thin(rng))
    hidden = rng.random((len(batch), length)) < rng.uniform(-0.15, 0.15, (len(batch), 1))
    reading = backbone.read_batch(sequences, length, hidden if network.training else None)
    stacked = Templates.stack(templates, length)
    with backbone.precision():
        pairs = network(reading, stacked and (backbone.tensor(stacked.points), backbone.tensor(stacked.features)))
        targets = backbone.tensor(distances), backbone.tensor(atoms), backbone.tensor(EDGES[1:-1].astype(np.float32))
        return pair_loss(network, pairs, *targets)


def pair_loss(network: DistogramNetwork, pairs: Tensor, distances: Tensor, atoms: Tensor, edges: Tensor) -> Tensor:
    """Cross-entropy of the distance bin, of being in contact and, as a side task, of the orientation of near pairs.

    Every term is a proper scoring rule, so the probabilities come out calibrated.
    """
    known = distances > 0
    bins = (distances[..., None] >= edges).sum(-1)
    logits = network.distance_logits(pairs)
    near, far = logits[..., :_CONTACT_BINS].logsumexp(-1), logits[..., _CONTACT_BINS:].logsumexp(-1)
    contact = F.softplus(torch.where(bins < _CONTACT_BINS, far - near, near - far))
    loss = _cross_entropy(logits, bins) + 4 * contact
    heads = network.angles(pairs).float().split(ANGLE_BINS, dim=-1)
    for head, angle, count in zip(heads, _orientations(atoms), ANGLE_BINS, strict=True):
        term = _cross_entropy(head, (angle.nan_to_num() * count).long().clamp(0, count - 1))
        loss = loss + 0.4 * term * (~angle.isnan() & (distances < _ANGLE_RADIUS))
    return (loss * known).sum() / known.sum().clamp(min=1)


def _cross_entropy(logits: Tensor, bins: Tensor) -> Tensor:
    is_true = bins[..., None] == torch.arange(logits.shape[-1], device=logits.device)
    return logits.logsumexp(-1) - (logits * is_true).sum(-1)


def _orientations(atoms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the three angles of `ANGLE_BINS` for every pair, each scaled to 0…1."""
    to_n, to_c = (F.normalize(atoms[:, :, atom] - atoms[:, :, CA], dim=-1) for atom in (N, C))
    x, y = F.normalize(to_c - to_n, dim=-1), F.normalize(-to_n - to_c, dim=-1)
    z = torch.linalg.cross(x, y)
    side = 0.61 * y + 0.79 * z  # along the Cα–Cβ bond, for glycine too
    toward = F.normalize(atoms[:, None, :, CA] - atoms[:, :, None, CA], dim=-1)
    along_x, along_y, along_z = ((toward * axis[:, :, None]).sum(-1) for axis in (x, y, z))
    between = (side[:, :, None] * side[:, None]).sum(-1)
    return torch.atan2(along_z, along_y) / (2 * np.pi) + 0.5, (along_x + 1) / 2, (between + 1) / 2
