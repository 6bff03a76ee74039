"""Time every public feature, through Python and through the command line, with peak memory and beside a peer.

    python examples/benchmarks/everything.py [WORD...]

Words choose the features whose names contain them. The small input is a chain of 71 residues (1ORC) with a library of
5 sample chains; the large one has 837 (an AlphaFold model) with a library of 150. Nothing was tuned on either chain.
Each cell is a new process. Python's time is that of one call once libraries, kernels and models are loaded; a command's
is the whole run.
"""

import gzip
import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import joblib
import numpy as np
from reference_data import DATA
from streaming import run

import skaspf
from skaspf import geometry, io, metrics, model_selection, plotting, secondary, templates
from skaspf.datasets import sample_paths
from skaspf.preprocessing import WindowEncoder
from skaspf.report import write_report


class Case:
    """One input, as objects and as files."""

    def __init__(self, structure, library, folder):
        self.folder, self.library_files = folder, folder / "library"
        self.library_files.mkdir(parents=True)
        for path in library:
            shutil.copy(path, self.library_files)
        self.structure, self.protein = structure, io.read_protein(structure)
        self.library, self.sequence = io.read_proteins(library), self.protein.sequence
        self.map = np.nan_to_num(self.protein.distance_map(), nan=30)
        self.prediction = io.Prediction(sequence=self.sequence, distances=self.map)
        self.fasta, self.pdb, self.rr, self.a3m = (folder / f"query.{end}" for end in ("fasta", "pdb", "rr", "afa"))
        io.write_fasta([self.protein], self.fasta)
        io.write_fasta([(f"row{k}", self.sequence) for k in range(20 * len(library))], self.a3m)
        io.write_protein(self.protein, self.pdb)
        io.write_prediction(self.prediction, self.rr)


def predicting(make, method="predict"):
    """Return a feature that fits on the library, untimed, and then answers for the query."""
    return lambda c: partial(getattr(make().fit(c.library), method), c.sequence)


def pretrained(kind):
    return lambda c: partial(kind.pretrained().predict, c.sequence)


def plot(c):
    plotting.DistanceMapDisplay.from_predictions(c.protein, c.map).figure_.savefig(c.folder / "map.png")


def save_and_load(c, model):
    io.save_model(model, c.folder / "model.joblib")
    joblib.load(c.folder / "model.joblib")


def biopython_structure(c):
    from Bio.PDB import MMCIFParser, PDBParser

    with gzip.open(c.structure, "rt") as file:
        (MMCIFParser if ".cif" in c.structure.name else PDBParser)(QUIET=True).get_structure("", file)


def biopython_alignment(c):
    from Bio import AlignIO

    AlignIO.read(c.a3m, "fasta")


def biopython_scan(c):
    from Bio.Align import PairwiseAligner

    aligner = PairwiseAligner(scoring="blastp", mode="local")
    return [aligner.score(c.sequence, protein.sequence) for protein in c.library]


def plain_script(c):
    sys.path.append(str(DATA.parent / "baselines"))
    import plain_aspf

    known = [(p, p.observed & (np.array(list(p.sequence)) != "X")) for p in c.library]
    return plain_aspf, [("".join(np.array(list(p.sequence))[seen]), p.cb[seen]) for p, seen in known]


def plain_fit(c):
    script, chains = plain_script(c)
    return partial(script.fit, chains)


def plain_predict(c):
    script, chains = plain_script(c)
    return partial(script.predict, script.fit(chains), c.sequence)


def mkdssp(c):
    return partial(subprocess.run, ["mkdssp", "--output-format", "dssp", c.pdb], capture_output=True, check=True)


Fragments, Templates, Distograms = skaspf.DistanceMapRegressor, skaspf.TemplateRegressor, skaspf.DistogramRegressor
# Each takes a case and returns what to time. Peers follow the feature that they compare with.
PYTHON = {
    "read_protein": lambda c: partial(io.read_protein, c.structure),
    "  peer: Bio.PDB": lambda c: partial(biopython_structure, c),
    "read_proteins (library)": lambda c: partial(io.read_proteins, c.library_files),
    "read_sequences (100; 3,000)": lambda c: partial(io.read_sequences, c.a3m),
    "read_alignment": lambda c: partial(io.read_alignment, c.a3m),
    "  peer: Bio.AlignIO": lambda c: partial(biopython_alignment, c),
    "read_profile": lambda c: partial(io.read_profile, c.a3m),
    "write_protein": lambda c: partial(io.write_protein, c.protein, c.folder / "model.cif"),
    "write_prediction (RR)": lambda c: partial(io.write_prediction, c.prediction, c.folder / "new.rr"),
    "read_prediction (RR)": lambda c: partial(io.read_prediction, c.rr),
    "save_model and load": lambda c: partial(save_and_load, c, Fragments().fit(c.library)),
    "DistanceMapRegressor.fit": lambda c: partial(Fragments().fit, c.library),
    "  peer: plain script, fit": plain_fit,
    "DistanceMapRegressor.predict": predicting(Fragments),
    "  peer: plain script, predict": plain_predict,
    "homology_groups": lambda c: partial(model_selection.homology_groups, c.library),
    "leave_one_out_predict": lambda c: partial(model_selection.leave_one_out_predict, Fragments(), c.library),
    "map_scores": lambda c: partial(metrics.map_scores, [c.protein], [c.map], ["mcc", "top_l_long", "lddt", "mae"]),
    "assign_dssp": lambda c: partial(secondary.assign_dssp, c.protein),
    "  peer: mkdssp": mkdssp,
    "WindowEncoder": predicting(WindowEncoder, "transform"),
    "ChouFasmanClassifier": pretrained(secondary.ChouFasmanClassifier),
    "GORClassifier": pretrained(secondary.GORClassifier),
    "NeighborsClassifier": predicting(secondary.NeighborsClassifier),
    "WindowNetworkClassifier": pretrained(secondary.WindowNetworkClassifier),
    "PHDClassifier": pretrained(secondary.PHDClassifier),
    "LanguageModelClassifier (esm)": pretrained(secondary.LanguageModelClassifier),
    "Threader.fit": lambda c: partial(templates.Threader().fit, c.library),
    "Threader, sequence": predicting(partial(templates.Threader, "sequence"), "search"),
    "  peer: PairwiseAligner.score": lambda c: partial(biopython_scan, c),
    "Threader, profile": predicting(templates.Threader, "search"),
    "Threader, contacts": predicting(partial(templates.Threader, "contacts"), "search"),
    "Threader, tree": predicting(partial(templates.Threader, "tree"), "search"),
    "Threader, embedding (esm)": predicting(partial(templates.Threader, "embedding"), "search"),
    "TemplateRegressor.predict": predicting(Templates),
    "DistogramRegressor.predict (esm)": pretrained(Distograms),
    "DistogramRegressor, library (esm)": predicting(Distograms.pretrained),
    "map_violations": lambda c: partial(geometry.map_violations, c.map),
    "build_model": lambda c: partial(geometry.build_model, c.protein.distance_map(), c.sequence),
    "DistanceMapRefiner(Templates)": predicting(lambda: skaspf.DistanceMapRefiner(Templates())),
    "DistanceMapDisplay": lambda c: partial(plot, c),
    "write_report (templates)": lambda c: partial(
        write_report, c.protein, Templates().fit(c.library), c.folder / "r.html"
    ),
}
COMMANDS = {
    "skaspf --help": lambda c: ["--help"],
    "skaspf train": lambda c: ["train", c.library_files, "-o", c.folder / "trained.joblib"],
    "skaspf evaluate": lambda c: ["evaluate", c.library_files],
    "skaspf predict --method fragments": lambda c: ["predict", *with_library(c), "--method", "fragments"],
    "skaspf predict --method templates": lambda c: ["predict", *with_library(c), "--method", "templates"],
    "skaspf predict (esm)": lambda c: ["predict", c.fasta, "-o", c.folder / "out"],
    "skaspf fold (esm)": lambda c: ["fold", c.fasta, "-o", c.folder / "out"],
    "skaspf secondary, structure": lambda c: ["secondary", c.structure],
    "skaspf secondary, sequence": lambda c: ["secondary", c.fasta],
    "skaspf thread": lambda c: ["thread", *with_library(c)],
    "skaspf score": lambda c: ["score", c.rr, c.structure],
}


def with_library(c):
    return c.fasta, "--library", c.library_files, "-o", c.folder / "out"


def time_in_this_process(name, warm_up, case):
    PYTHON[name](warm_up)()
    call, start = PYTHON[name](case), time.perf_counter()
    call()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak / 1e6


def measure(name, warm_up, case):
    if name in COMMANDS:
        return run(*COMMANDS[name](case))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(time_in_this_process, (name, warm_up, case))


def main(words):
    absent = [
        word for word, found in {"(esm)": find_spec("torch"), "mkdssp": shutil.which("mkdssp")}.items() if not found
    ]
    with tempfile.TemporaryDirectory() as folder:
        awkward, few = DATA / "awkward", sample_paths()[:5]
        warm_up = Case(awkward / "toxd.pdb.gz", few, Path(folder, "warm"))
        small = Case(awkward / "1orc.pdb.gz", few, Path(folder, "small"))
        library = sorted((DATA / "psicov150").iterdir())
        large = Case(awkward / "AF-Q5VSL9-F1-model_v4.cif.gz", library, Path(folder, "large"))
        print("| feature | small, s | peak MB | large, s | peak MB |\n|---|---|---|---|---|")
        for name in [*PYTHON, *COMMANDS]:
            if not any(word in name for word in absent) and (not words or any(word in name for word in words)):
                cells = (
                    f"{seconds:.2g} | {peak:.0f}"
                    for seconds, peak in (measure(name, warm_up, c) for c in (small, large))
                )
                print(f"| {name.strip()} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
