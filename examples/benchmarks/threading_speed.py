"""How fast each method scans the 8,451 SCOP domains, and the kernel beside Biopython's.

``python threading_speed.py [METHOD...]``. About two minutes for all.
"""

import pickle
import sys
import time

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices
from fold_protocol import phmmer_evalues
from fold_recognition import print_row
from reference_data import scop_domains

from skaspf.alignment import SequenceBank, align_sequences
from skaspf.templates import Threader

LENGTH = 150


def median_seconds(function, queries):
    """Time a function on each query but the first, which warms it up."""
    seconds = []
    for query in queries:
        start = time.perf_counter()
        function(query)
        seconds.append(time.perf_counter() - start)
    return np.median(seconds[1:])


def main(methods):
    library = [domain.protein for domain in scop_domains()]
    queries = [protein.sequence for protein in library if len(protein) == LENGTH][:8]

    print_row(f"A query of {LENGTH} residues", "fit, s", "search, s", "load, s")
    print_row("phmmer (filtered)", "", f"{median_seconds(phmmer_evalues, queries):.3f}")
    for method in methods:
        start = time.perf_counter()
        threader = Threader(method).fit(library)
        fitting, searching = time.perf_counter() - start, median_seconds(threader.search, queries)
        saved, start = pickle.dumps(threader), time.perf_counter()
        pickle.loads(saved).search(queries[0])  # loading counts until the first answer
        print_row(method, f"{fitting:.1f}", f"{searching:.3f}", f"{time.perf_counter() - start:.1f}")

    targets = [protein.sequence for protein in library[::8]]
    blosum = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(mode="local", substitution_matrix=blosum, open_gap_score=-11, extend_gap_score=-1)
    kernels = {
        "Biopython, PairwiseAligner.score": lambda query: [aligner.score(query, target) for target in targets],
        "align_sequences, with the path": lambda query: [align_sequences(query, target) for target in targets],
        "SequenceBank.scan": SequenceBank(targets).scan,
    }
    cells = LENGTH * sum(map(len, targets))
    rates = {name: cells / median_seconds(kernel, queries) for name, kernel in kernels.items()}
    print_row("\nLocal alignment", "Mcells/s", "speed-up")
    for name, rate in rates.items():
        print_row(name, f"{rate / 1e6:.0f}", f"{rate / next(iter(rates.values())):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["sequence", "profile", "contacts", "tree"])
