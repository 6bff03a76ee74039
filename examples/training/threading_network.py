"""Train the networks of the 3D profile on structural alignments of ``train`` domains. About ten CPU-minutes.

They learn what the textbook terms leave out, from three losses: a query's relative must outscore the batch's templates
of other folds; each residue must prefer its structural partner; and the query's network must predict the structure.
The epoch that is kept is chosen on ``validation``. Run ``threading_tables.py`` first. Needs PyTorch.
"""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "benchmarks"))
from reference_data import scop_domains
from structural_alignments import structural_alignments

from skaspf.alignment import TemplateBank, align
from skaspf.core.alphabet import UNKNOWN
from skaspf.core.shipped import FOLDER, shipped
from skaspf.templates import _columns as columns
from skaspf.templates._network import DILATIONS, N_CONTEXT, WIDTH, template_features
from skaspf.templates._structure import Structure

EPOCHS, PAIRS_AN_EPOCH, BATCH, CHANNELS = 10, 8000, 32, 64
RIVALS = 3  # templates of other folds whose alignments carry a gradient
LENGTH_COST = 2.0  # what the logarithm of a template's length adds to a chance score
SPACER = 2 * max(DILATIONS["query"])  # empty rows between chains, which no window spans
SHAPE = np.r_[20:30, 31:39, 59:64]  # the template features that the query's network must predict


class Chain(NamedTuple):
    features: np.ndarray
    query: np.ndarray
    template: np.ndarray
    gap_factors: np.ndarray


def prepare(domain) -> Chain:
    structure = Structure(domain.protein)
    template = columns.textbook_template(structure, shipped("templates/tables")["environments"])
    query = columns.textbook_query(domain.protein)
    return Chain(template_features(structure), query, template, columns.gap_factors(structure))


class Network(nn.Module):
    """What `run_network` computes, on chains laid end to end."""

    def __init__(self, name, n_inputs, n_outputs):
        super().__init__()
        self.dilations = DILATIONS[name]
        self.first, self.last = nn.Linear(n_inputs, CHANNELS), nn.Linear(CHANNELS, n_outputs)
        self.blocks = nn.ModuleList(nn.Linear(WIDTH * CHANNELS, CHANNELS) for _ in self.dilations)
        nn.init.normal_(self.first.weight, std=0.5 if name == "query" else 0.2)
        nn.init.normal_(self.last.weight, std=0.02)

    def forward(self, features, mask):
        with torch.autocast("cpu"):
            hidden = self.first(features)
            for block, dilation in zip(self.blocks, self.dilations, strict=True):
                image = (hidden.relu() * mask.bfloat16()).T[None, :, None]
                kernel = block.weight.view(CHANNELS, 1, WIDTH, CHANNELS).permute(0, 3, 1, 2)
                change = functional.conv2d(image, kernel, block.bias, padding=(0, 2 * dilation), dilation=(1, dilation))
                hidden = hidden + change[0, :, 0].T
            return self.last(hidden.relu()).float(), hidden.relu().float()


def end_to_end(chains):
    """Join the arrays of chains, with spacers. Return them, a mask of the real rows, and each chain's rows."""
    lengths = np.array([len(chain.features) for chain in chains])
    starts = np.cumsum(lengths + SPACER) - lengths - SPACER
    rows = [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]
    size = -(-rows[-1].stop // 256) * 256  # few distinct sizes, for each of which PyTorch builds its kernels
    joined, mask = Chain(*(np.zeros((size, *a.shape[1:]), "f4") for a in chains[0])), torch.zeros(size, 1)
    for chain, span in zip(chains, rows, strict=True):
        mask[span] = 1
        for whole, part in zip(joined, chain, strict=True):
            whole[span] = part
    return Chain(*map(torch.from_numpy, joined)), mask, rows


class Model(nn.Module):
    def __init__(self, n_features):
        super().__init__()
        self.query = Network("query", UNKNOWN, N_CONTEXT)
        self.template = Network("template", n_features, UNKNOWN + N_CONTEXT + 2)
        self.shape = nn.Linear(CHANNELS, len(SHAPE))

    def queries(self, chains):
        joined, mask, rows = end_to_end(chains)
        letters = joined.query[:, :UNKNOWN]
        context, hidden = self.query(letters * (torch.rand_like(mask) > 0.08 * self.training), mask)
        error = ((self.shape(hidden) - joined.features[:, SHAPE]).square() * mask).mean()
        return torch.cat([joined.query, context], dim=1), rows, error

    def templates(self, chains):
        joined, mask, rows = end_to_end(chains)
        letters, context, gaps = self.template(joined.features, mask)[0].split([UNKNOWN, N_CONTEXT, 2], dim=1)
        vectors = torch.cat([joined.template + functional.pad(letters, (0, 3)), context], dim=1)
        gaps = joined.gap_factors[:, None] * gaps.tanh().exp() * torch.tensor([columns.GAP_OPEN, columns.GAP_EXTEND])
        return vectors, gaps, rows


def path_gradient(pairs, length):
    """Return how often a path pays each template position's cost of opening and of extending a gap."""
    paid, skipped = np.zeros((length, 2), "f4"), np.diff(pairs, axis=0) - 1
    for step in np.flatnonzero(skipped.any(axis=1)):
        j, (inserted, deleted) = pairs[step, 1], skipped[step]
        if inserted:
            paid[j] += 1, inserted - 1
        if deleted:
            paid[j + 1, 0] += 1
            paid[j + 2 : j + 1 + deleted, 1] += 1
    return paid


def ranking_gradients(queries, templates, gaps, query_rows, template_rows, truths, rivals):
    """Return the gradients of the loss by which each query's own template must win, taken along the best paths."""
    gradients = [np.zeros_like(array) for array in (queries, templates, gaps)]
    bank = TemplateBank([templates[r] for r in template_rows], *([gaps[r, k] for r in template_rows] for k in (0, 1)))
    by_chance = LENGTH_COST * np.log(bank.lengths)
    for k, (rows, truth) in enumerate(zip(query_rows, truths, strict=True)):
        scores = np.where(rivals[k], bank.scan(queries[rows]) - by_chance, -np.inf)
        chosen = [k, *(rival for rival in np.argsort(-scores)[:RIVALS] if rivals[k, rival])]
        hope = queries[rows] @ templates[template_rows[k]].T
        hope[*truth.T] += 0.25  # draws the relative's path towards the structural alignment
        own = align(hope, *gaps[template_rows[k]].T)
        on_truth = np.isin(own.pairs @ (1000, 1), truth @ (1000, 1)).sum()
        scores[k] = own.score - 0.25 * on_truth - by_chance[k] - 6  # it must beat thousands of rivals, not dozens
        weights = torch.softmax(torch.tensor(scores[chosen]) / 4, dim=0).numpy() - (np.array(chosen) == k)
        for t, weight in zip(chosen, weights / (4 * len(truths)), strict=True):
            if abs(weight) > 1e-4:
                span = template_rows[t]
                pairs = own.pairs if t == k else align(queries[rows] @ templates[span].T, *gaps[span].T).pairs
                i, j = (pairs + (rows.start, span.start)).T  # noqa: RUF005
                gradients[0][i] += weight * templates[j]
                gradients[1][j] += weight * queries[i]
                gradients[2][span] -= weight * path_gradient(pairs, span.stop - span.start)
    return gradients


def partner_gradients(queries, templates, query_rows, template_rows, truths, gradients):
    """Add the gradients of the cross-entropy of each residue's structural partner among the template's positions."""
    for rows, span, truth in zip(query_rows, template_rows, truths, strict=True):
        aligned = queries[rows][truth[:, 0]]
        slope = torch.softmax(torch.from_numpy(1.3 * aligned @ templates[span].T), dim=1).numpy()
        slope[np.arange(len(truth)), truth[:, 1]] -= 1
        slope *= 2.0 / (len(truth) * len(truths))
        gradients[0][rows][truth[:, 0]] += slope @ templates[span]
        gradients[1][span] += slope.T @ aligned


def train_step(model, chains, batch):
    """Accumulate the gradients of a batch of (query, template, pairs)."""
    queries, query_rows, error = model.queries([chains[a.protein.id] for a, _, _ in batch])
    templates, gaps, template_rows = model.templates([chains[b.protein.id] for _, b, _ in batch])
    truths, folds = [pairs.astype(int) for *_, pairs in batch], np.array([a.fold for a, _, _ in batch])
    arrays = [tensor.detach().numpy() for tensor in (queries, templates, gaps)]
    gradients = ranking_gradients(*arrays, query_rows, template_rows, truths, folds[:, None] != folds)
    partner_gradients(*arrays[:2], query_rows, template_rows, truths, gradients)
    torch.autograd.backward([queries, templates, gaps, 4 * error], [*map(torch.from_numpy, gradients), None])


def batches(alignments, rng):
    """Draw an epoch of pairs, favouring small folds, in batches of like length."""
    sizes = Counter(pair.a.fold for pair in alignments)
    odds = np.array([sizes[pair.a.fold] ** -0.4 for pair in alignments])
    drawn = [
        (pair.a, pair.b, pair.pairs) if rng.random() < 0.5 else (pair.b, pair.a, pair.pairs[:, ::-1])
        for pair in rng.choice(alignments, PAIRS_AN_EPOCH, p=odds / odds.sum())
    ]
    drawn.sort(key=lambda pair: len(pair[1].protein) * rng.lognormal(sigma=0.3))
    return [drawn[start : start + BATCH] for start in rng.permutation(range(0, len(drawn), BATCH))]


@torch.no_grad()
def validate(model, chains):
    """Return the share of remote pairs that beat all other folds, and of their residues aligned rightly."""
    domains, alignments = scop_domains("validation"), structural_alignments("validation")
    members, index = [chains[d.protein.id] for d in domains], {d.protein.id: k for k, d in enumerate(domains)}
    queries, rows, _ = model.eval().queries(members)
    templates, gaps, _ = model.templates(members)
    queries, templates, gaps = ([tensor.numpy()[r] for r in rows] for tensor in (queries, templates, gaps))
    bank = TemplateBank(templates, *([costs[:, k] for costs in gaps] for k in (0, 1)))
    folds, wins, right = np.array([d.fold for d in domains]), [], []
    for pair in alignments:
        if pair.a.sccs != pair.b.sccs and len(pair.pairs):
            a, b = index[pair.a.protein.id], index[pair.b.protein.id]
            scores = bank.scan(queries[a]) - LENGTH_COST * np.log(bank.lengths)
            wins.append(scores[b] > scores[folds != pair.a.fold].max())
            found = align(queries[a] @ templates[b].T, *gaps[b].T).pairs
            right.append(np.isin(pair.pairs @ (1000, 1), found @ (1000, 1)).mean())
    model.train()
    return np.mean(wins), np.mean(right)


def main():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    alignments = [pair for pair in structural_alignments("train") if pair.tm_score >= 0.45 and len(pair.pairs) >= 15]
    chains = {domain.protein.id: prepare(domain) for domain in scop_domains("train") + scop_domains("validation")}
    model = Model(next(iter(chains.values())).features.shape[1])
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    steps = EPOCHS * PAIRS_AN_EPOCH // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps, pct_start=0.1)
    best = 0
    print("untrained: {:.3f} of pairs win, {:.3f} of residues right".format(*validate(model, chains)), flush=True)
    for epoch in range(1, EPOCHS + 1):
        for batch in batches(alignments, rng):
            optimizer.zero_grad()
            train_step(model, chains, batch)
            nn.utils.clip_grad_norm_(model.parameters(), 3.0)
            optimizer.step()
            schedule.step()
        wins, right = validate(model, chains)
        print(f"epoch {epoch}: {wins:.3f} of pairs win, {right:.3f} of residues right", flush=True)
        if wins + right > best:
            best = wins + right
            arrays = {key: value.half().numpy() for key, value in model.state_dict().items() if "shape" not in key}
            np.savez(FOLDER / "templates/network.npz", **arrays)


if __name__ == "__main__":
    main()
