"""The speed of assigning and predicting secondary structure, and how well the assignments agree with DSSP.

    python examples/benchmarks/secondary_speed.py [dssp] [predictors] [jackknife] [search]

It takes about a minute, on one thread. The comparison with ``mkdssp`` needs that program.
"""

import gzip
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from reference_data import DATA
from secondary_data import cb513, scop
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from threadpoolctl import threadpool_limits

from skaspf import Protein
from skaspf.core.atoms import CA
from skaspf.io import read_protein, write_fasta, write_protein
from skaspf.metrics import q3_score
from skaspf.secondary import (
    ChouFasmanClassifier,
    GORClassifier,
    NeighborsClassifier,
    PHDClassifier,
    ProfileSearch,
    WindowNetworkClassifier,
    assign_dssp,
    assign_states,
)


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def report(name, value, target=""):
    print(f"{name:70}{value:>22}  {target}", flush=True)


def dssp_column(text):
    rows = text.split("  #  RESIDUE")[1].splitlines()[1:]
    return "".join(row[16] for row in rows if row[13] != "!")


def agreement(expected, found, reduction=None):
    return f"{q3_score(expected, [states.replace('?', '') for states in found], reduction=reduction):.2%}"


def dssp():
    paths = sorted((DATA / "dssp50").glob("*.pdb.gz"))
    proteins = [read_protein(path) for path in paths]
    original = [dssp_column(gzip.decompress(p.with_name(p.name[:5] + ".dssp.gz").read_bytes()).decode()) for p in paths]
    found = [assign_dssp(protein) for protein in proteins]
    report("assign_dssp against DSSP 2000, 50 structures, eight states", agreement(original, found), "at least 99%")
    only_ca = np.arange(5)[:, None] == CA
    traces = [Protein(p.id, p.sequence, np.where(only_ca, p.coordinates, np.nan)) for p in proteins]
    report("assign_states on their Cα atoms alone, three states", f"{q3_score(found, map(assign_states, traces)):.2%}")
    if not shutil.which("mkdssp"):
        return
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{k}.pdb") for k in range(len(proteins))]
        for protein, file in zip(proteins, files, strict=True):
            write_protein(protein, file)
        commands = [["mkdssp", "--output-format", "dssp", file] for file in files]
        texts, theirs = timed(
            lambda: [subprocess.check_output(c, text=True, stderr=subprocess.DEVNULL) for c in commands]
        )
        _, ours = timed(lambda: [assign_dssp(read_protein(file)) for file in files])
    modern = [dssp_column(text) for text in texts]
    report("assign_dssp against mkdssp, eight states", agreement(modern, found))
    report("  with prefer_pi_helices", agreement(modern, [assign_dssp(p, prefer_pi_helices=True) for p in proteins]))
    report("read_protein and assign_dssp, a structure", f"{1000 * ours / len(files):.1f} ms")
    report("mkdssp, a structure", f"{1000 * theirs / len(files):.0f} ms, {theirs / ours:.0f}×", "at least 5×")


def predictors():
    lone, aligned = cb513().lone().X, cb513().X
    for kind, X in [
        (ChouFasmanClassifier, lone),
        (GORClassifier, lone),
        (GORClassifier, aligned),
        (WindowNetworkClassifier, lone),
        (PHDClassifier, aligned),
    ]:
        model = kind.pretrained()
        seconds = min(timed(lambda model=model, X=X: model.predict(X))[1] for _ in range(3))
        name = f"{kind.__name__}, CB513 {'sequences' if X is lone else 'profiles'}"
        report(name, f"{sum(map(len, X)) / seconds:,.0f} residues/s", "at least 100,000")
    model = NeighborsClassifier(homologues=False).fit(lone[20:], cb513().y[20:])
    seconds = timed(lambda: model.predict(lone[:20]))[1]
    report("NeighborsClassifier, trained on CB513", f"{sum(map(len, lone[:20])) / seconds:,.0f} residues/s")


def jackknife():
    chains = cb513().lone()
    _, seconds = timed(lambda: cross_val_predict(GORClassifier(), chains.X, chains.y, cv=LeaveOneOut()))
    report("jack-knife of GOR over CB513, 513 fits", f"{seconds:.1f} s", "under 60 s")


def search():
    with tempfile.TemporaryDirectory() as folder:
        write_fasta(scop().X, database := Path(folder, "scop.fasta"))
        _, seconds = timed(lambda: ProfileSearch(database).transform(cb513().X[:20]))
    report("ProfileSearch, 20 queries against 8,451 sequences", f"{seconds:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (dssp, predictors, jackknife, search)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
