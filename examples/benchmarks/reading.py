"""Time the reading of the 150 PSICOV structures beside Bio.PDB's parser alone and gemmi's.

python examples/benchmarks/reading.py
"""

import gzip
import time

import gemmi
from Bio.PDB import PDBParser
from reference_data import DATA

from skaspf.io import read_proteins

FOLDER = DATA / "psicov150"
ROUNDS = 5


def biopython() -> None:
    parser = PDBParser(QUIET=True)
    for path in sorted(FOLDER.iterdir()):
        with gzip.open(path, "rt") as file:
            parser.get_structure(path.name, file)


def gemmi_alone() -> None:
    for path in sorted(FOLDER.iterdir()):
        gemmi.read_structure(str(path))


READERS = {
    "Bio.PDB, parsing alone": biopython,
    "gemmi, parsing alone": gemmi_alone,
    "skaspf, to proteins": lambda: read_proteins(FOLDER, on_error="raise"),
}


def main() -> None:
    seconds = dict.fromkeys(READERS, float("inf"))
    for _ in range(ROUNDS):
        for name, read in READERS.items():
            start = time.perf_counter()
            read()
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    print(f"{'reader':<24}{'seconds':>8}{'speed-up':>10}   (best of {ROUNDS}, one thread)")
    for name, best in seconds.items():
        print(f"{name:<24}{best:8.3f}{seconds['Bio.PDB, parsing alone'] / best:9.1f}×")


if __name__ == "__main__":
    main()
