"""Train the network by which TemplateRegressor combines its hits. About five CPU-minutes; needs PyTorch.

Each tuning query is threaded with its closer relatives removed in turn, and with its whole fold removed, so that the
network meets every kind of hit, from the query's own structure to none. A tenth of the superfamilies is held out, to
report on. Run ``significance.py`` first.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import nn

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from fold_protocol import FAMILY, SELF, UNRELATED, kinship, remember_scan, tuning_domains
from reference_data import scop_domains

from skaspf.core.shipped import FOLDER
from skaspf.templates import Threader
from skaspf.templates._combination import EDGES, FLOOR, N_BINS, separation_features, split_votes
from skaspf.templates._evidence import N_SIGNS, covering, gather

EPOCHS, PAIRS, BATCH, HIDDEN = 12, 1024, 4, 48


class Combination(nn.Module):
    """What `skaspf.templates._combination` computes."""

    def __init__(self):
        super().__init__()
        self.signs, self.trust = nn.Linear(N_SIGNS, 24), nn.Linear(24, 1)
        self.residues, self.separation = nn.Linear(40, 2 * HIDDEN), nn.Linear(11, HIDDEN)
        self.votes, self.hidden = nn.Linear(N_BINS + 1, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.bins, self.direct = nn.Linear(HIDDEN, N_BINS), nn.Linear(N_BINS, N_BINS)
        self.direct.weight.data = 0.3 * torch.eye(N_BINS)
        self.residues.weight.data *= 0.3

    def forward(self, evidence, i, j):
        placed, points = torch.from_numpy(~np.isnan(evidence.points[..., 0])), np.nan_to_num(evidence.points)
        trust = placed * self.trust(self.signs(torch.from_numpy(evidence.signs)).relu())[..., 0].clamp(max=6).exp()
        weights = (trust[:, i] * trust[:, j]).T
        lower, share = map(torch.from_numpy, split_votes(np.linalg.norm(points[:, i] - points[:, j], axis=-1).T))
        votes = torch.zeros(len(i), N_BINS).scatter_add(1, lower, weights * (1 - share))
        total = weights.sum(dim=1, keepdim=True)
        shares = votes.scatter_add(1, lower + 1, weights * share) / (1 + total)
        earlier, later = self.residues(torch.from_numpy(evidence.vectors)).chunk(2, dim=1)
        apart = self.separation(torch.from_numpy(separation_features(j - i, len(earlier))))
        hidden = self.votes(torch.cat([3 * shares, total.log1p()], dim=1)) + apart + earlier[i] + later[j]
        return self.bins(self.hidden(hidden.relu()).relu()) + self.direct((shares + FLOOR).log())


def examples(rng):
    """Yield each query with the evidence of several libraries."""
    library, queries = tuning_domains()
    threader = remember_scan(Threader().fit([domain.protein for domain in library]))
    ids = np.array([domain.protein.id for domain in scop_domains()])
    for query in queries:
        kin = kinship(query)
        for closest in np.unique(kin):
            if rng.random() < {SELF: 0.2, UNRELATED: 0.4}.get(closest, 1):
                dropped = kin < closest
                if rng.random() < 0.4:  # as in a small library
                    dropped |= (rng.random(len(kin)) > 10 ** rng.uniform(-2.5, 0)) & (kin > max(closest, FAMILY))
                depth = rng.choice([1, 3, 10, 15], p=[0.1, 0.15, 0.65, 0.1])
                hits = covering(threader.search(query.protein, 2 * depth, exclude=ids[dropped]), depth)
                evidence = gather(query.protein, hits)
                if closest == SELF:  # two crystals of one protein differ a little
                    evidence.points[:1] += rng.normal(scale=rng.uniform(0, 0.5), size=evidence.points[:1].shape)
                yield query, evidence


def loss(model, query, evidence, rng):
    """Return the cross-entropy of randomly drawn pairs."""
    points = query.protein.cb
    i, j = np.sort(rng.integers(len(points), size=(2, PAIRS)), axis=0)
    i, j = i[i < j], j[i < j]
    bins = np.digitize(np.linalg.norm(points[i] - points[j], axis=1), EDGES[1:-1])
    return nn.functional.cross_entropy(model(evidence, i, j), torch.from_numpy(bins))


def main():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    training, held_out = [], []
    for query, evidence in examples(rng):
        (training if zlib.crc32(query.superfamily.encode()) % 10 else held_out).append((query, evidence))
    model, n_batches = Combination(), len(training) // BATCH
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=EPOCHS * n_batches, pct_start=0.1)
    for epoch in range(1, EPOCHS + 1):
        for batch in np.array_split(rng.permutation(len(training)), n_batches):
            optimizer.zero_grad()
            sum(loss(model, *training[k], rng) for k in batch).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            losses = [loss(model, *example, np.random.default_rng(0)) for example in held_out]
        print(f"epoch {epoch}: held-out cross-entropy {np.mean(losses):.3f}", flush=True)
    np.savez(FOLDER / "templates/combination.npz", **{key: value.numpy() for key, value in model.state_dict().items()})


if __name__ == "__main__":
    main()
