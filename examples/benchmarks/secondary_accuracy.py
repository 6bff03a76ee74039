"""Q3 and SOV of every predictor on the field's benchmark sets.

    python examples/benchmarks/secondary_accuracy.py [shipped] [folds] [neighbors] [scop] [jpred4]

``shipped`` takes seconds, and each other part one to four minutes on one core. No relative of a test chain is in its
training set, but in the row that copies from homologues.
"""

import sys
from functools import cache

import numpy as np
from secondary_data import cb513, jpred4, rs126, scop
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict

from skaspf.alignment import SequenceBank, align_sequences
from skaspf.metrics import q3_score, sov_score
from skaspf.model_selection import homology_groups
from skaspf.secondary import (
    ChouFasmanClassifier,
    GORClassifier,
    NeighborsClassifier,
    PHDClassifier,
    WindowNetworkClassifier,
)


def report(method, data, chains, predicted, target="", reduction="dssp"):
    q3, sov = (100 * measure(chains.y, predicted, reduction=reduction) for measure in (q3_score, sov_score))
    print(f"{method:44}{data:32}{reduction:11}{q3:5.1f}{sov:6.1f}{target:>8}", flush=True)


@cache
def cb513_groups():
    return homology_groups(cb513().X)


def shipped():
    lone, aligned = cb513().lone(), cb513()
    report("Chou-Fasman, published tables", "CB513", lone, ChouFasmanClassifier.pretrained().predict(lone.X), 49)
    report("GOR, shipped", "CB513", lone, GORClassifier.pretrained().predict(lone.X), 65)
    report("GOR, shipped", "CB513, alignments", aligned, GORClassifier.pretrained().predict(aligned.X), 70)
    report("window network, shipped", "CB513", lone, WindowNetworkClassifier.pretrained().predict(lone.X), 68)
    phd = PHDClassifier.pretrained()
    report("PHD, shipped", "CB513", lone, phd.predict(lone.X))
    report("PHD, shipped", "CB513, alignments", aligned, phd.predict(aligned.X))
    report("PHD, shipped", "RS126, alignments", rs126(), phd.predict(rs126().X), 75)
    unrelated = aligned.where(lambda record: not record["near_rs126"])
    tuned = PHDClassifier(init="pretrained", max_epochs=2).fit(unrelated.X, unrelated.y)
    report("PHD, fine-tuned on CB513 less RS126's kin", "RS126, alignments", rs126(), tuned.predict(rs126().X), 75)
    for name in "phd", "nnssp":
        chains = rs126().where(lambda record, name=name: record[name])
        report(f"{name.upper()} itself, its own output", "RS126, alignments", chains, [r[name] for r in chains.records])


def folds():
    """Train on CB513 alone, which is an eighth of what the shipped parameters saw."""
    lone, groups = cb513().lone(), cb513_groups()
    for name, model, cv in [
        ("Chou-Fasman, counted, 7 grouped folds", ChouFasmanClassifier(init=None), GroupKFold(7)),
        ("GOR, jack-knife of groups", GORClassifier(), LeaveOneGroupOut()),
        ("GOR, jack-knife of groups", GORClassifier(reduction="jpred"), LeaveOneGroupOut()),
        ("window network, 7 grouped folds", WindowNetworkClassifier(), GroupKFold(7)),
    ]:
        predicted = cross_val_predict(model, lone.X, lone.y, groups=groups, cv=cv)
        report(name, "CB513", lone, predicted, reduction=model.reduction)


def closest_identity(sequence, bank, sequences):
    """Return the share of a sequence that is identical in its best-scoring alignment."""
    closest = sequences[np.argmax(bank.scan(sequence))]
    return align_sequences(sequence, closest).identities(sequence, closest) / len(sequence)


def neighbors():
    lone, model = cb513().lone(), NeighborsClassifier(homologues=False)
    predicted = cross_val_predict(model, lone.X, lone.y, groups=cb513_groups(), cv=GroupKFold(7))
    report("neighbours, no homologues, 7 grouped folds", "CB513", lone, predicted, 64)
    domains = scop()
    sequences = [protein.sequence for protein in domains.X]
    bank = SequenceBank(sequences)
    related = lone.where(lambda record: 0.5 <= closest_identity(record["sequence"], bank, sequences) <= 0.9)
    predicted = NeighborsClassifier().fit(domains.X, domains.y).predict(related.X)
    report(
        "neighbours, trained on all SCOP domains", f"CB513, {len(related.X)} at 50-90% identity", related, predicted, 85
    )


def neighbors_scop():
    lone, unrelated = cb513().lone(), scop("train")
    predicted = NeighborsClassifier(homologues=False).fit(unrelated.X, unrelated.y).predict(lone.X)
    report("neighbours, no homologues, trained on SCOP", "CB513", lone, predicted, 64)


def jpred4_folds():
    chains, model = jpred4(), PHDClassifier(reduction="jpred")
    predicted = cross_val_predict(model, chains.X, chains.y, groups=homology_groups(chains.X), cv=GroupKFold(5))
    report("PHD, 5 grouped folds", "JPred4 training set, profiles", chains, predicted, 80, "jpred")


def main(names):
    parts = {"shipped": shipped, "folds": folds, "neighbors": neighbors, "scop": neighbors_scop, "jpred4": jpred4_folds}
    print(f"{'method':44}{'set':32}{'reduction':11}{'Q3':>5}{'SOV':>6}{'target':>8}")
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
