"""Training the distogram network, one chain at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skaspf.core.atoms import CA, C, N
from skaspf.core.protein import Protein, pairwise_distances
from skaspf.distogram._bins import ANGLE_BINS, EDGES
from skaspf.distogram._network import DistogramNetwork, Draft
from skaspf.distogram._templates import Templates
from skaspf.language.backbone import Backbone, Reading, read
from skaspf.language.training import Trainer, default_rate, seeded, weights_of, with_weights

CROP = 256
_NEAR = 16.0
_CONTACT_BINS, _NEAR_BINS = np.searchsorted(EDGES, [8.0, _NEAR]).tolist()


@dataclass(frozen=True)
class Example:
    """A training chain. Each time that it is seen, it comes with one of its sets of templates."""

    protein: Protein
    distances: np.ndarray | None = None
    """The target, if not the protein's own structure."""
    template_sets: Sequence[Templates | None] = field(default=(None,))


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
        order = np.concatenate([rng.permutation(len(examples)) for _ in range(epochs)])
        for start in range(0, len(order), batch_size):
            for example in (examples[k] for k in order[start : start + batch_size]):
                span = random_crop(len(example.protein), CROP, rng)
                reading = read(backbone, example.protein.sequence[span])
                chain_loss(network, backbone, example, span, reading, rng).backward()
            trainer.step(start / len(order))
    return weights_of(network)


def random_crop(length: int, size: int, rng: np.random.Generator) -> slice:
    start = int(rng.integers(max(length - size, 0) + 1))
    return slice(start, start + size)


def chain_loss(
    network: DistogramNetwork,
    backbone: Backbone,
    example: Example,
    span: slice,
    reading: Reading,
    rng: np.random.Generator,
    depth: int | None = None,
) -> Tensor:
    """Return the loss on a span of a chain, given the reading of that span. It grows in proportion to length."""
    protein, templates = example.protein, example.template_sets[rng.choice(len(example.template_sets))]
    if example.distances is None and protein.coordinates is not None:
        distances, atoms = pairwise_distances(protein.cb[span]), protein.coordinates[span]
    else:
        distances = np.asarray(example.distances)[span, span]
        distances = np.fmin(distances, distances.T)  # either half of a map will do
        atoms = np.full((len(distances), 5, 3), np.nan, np.float32)
    seen, truth = templates.crop(span).thin(rng) if templates else (), backbone.tensor(distances)
    with backbone.precision():
        pairs, drafts = network(reading, [*map(backbone.tensor, seen)], depth)
        loss = pair_loss(network, pairs, truth, backbone.tensor(atoms))
    return sum((0.15 * draft_loss(draft, truth) for draft in drafts), loss) * len(pairs) / 128


def draft_loss(draft: Draft, distances: Tensor) -> Tensor:
    """The Laplace likelihood, which is best at the median distance and its mean absolute error."""
    known = distances > 0
    losses = (draft.distances - distances.nan_to_num()).abs() / draft.errors + draft.errors.log()
    return (losses * known).sum() / known.sum().clamp(min=1)


def pair_loss(network: DistogramNetwork, pairs: Tensor, distances: Tensor, atoms: Tensor) -> Tensor:
    """Cross-entropy of the distance bin, of being in contact and, for a pair that is near, of its bin and orientation.

    Every term is a proper scoring rule, so the probabilities come out calibrated.
    """
    known = (distances > 0).triu()
    bins = torch.bucketize(distances[known], distances.new_tensor(EDGES[1:-1]), right=True)
    log_probabilities = network.distance_logits(pairs)[known].log_softmax(-1)
    contact = log_probabilities[:, :_CONTACT_BINS].exp().sum(-1).clamp(1e-6, 1 - 1e-6)
    loss = F.nll_loss(log_probabilities, bins, reduction="sum")
    near = log_probabilities[bins < _NEAR_BINS, :_NEAR_BINS]
    loss = loss + 1.5 * F.cross_entropy(near, bins[bins < _NEAR_BINS], reduction="sum")
    loss = loss - 4 * torch.where(bins < _CONTACT_BINS, contact, 1 - contact).log().sum()
    has_frame = ~atoms[:, [N, CA, C]].isnan().any(dim=(1, 2))
    i, j = torch.where((distances > 0) & (distances < _NEAR) & has_frame & has_frame[:, None])
    for logits, angle in zip(
        network.angles(pairs[i, j]).split(ANGLE_BINS, -1), _orientations(atoms, i, j), strict=True
    ):
        count = logits.shape[-1]
        loss = loss + 0.15 * F.cross_entropy(logits, (angle * count).long().clamp(0, count - 1), reduction="sum")
    return loss / max(len(bins), 1)


def _orientations(atoms: Tensor, i: Tensor, j: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the three angles of `ANGLE_BINS` for pairs of residues, each scaled to 0…1."""
    to_n, to_c = (F.normalize(atoms[:, atom] - atoms[:, CA]) for atom in (N, C))
    x, y = F.normalize(to_c - to_n), F.normalize(-to_n - to_c)
    z = torch.linalg.cross(x, y)
    side = 0.61 * y + 0.79 * z  # along the Cα–Cβ bond, for glycine too
    toward = F.normalize(atoms[j, CA] - atoms[i, CA])
    along_x, along_y, along_z = ((toward * axis[i]).sum(-1) for axis in (x, y, z))
    return torch.atan2(along_z, along_y) / (2 * np.pi) + 0.5, (along_x + 1) / 2, ((side[i] * side[j]).sum(-1) + 1) / 2
