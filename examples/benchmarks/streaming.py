"""Time and peak memory of ``skaspf predict`` on ten times more sequences, and the time of ``skaspf --help``.

The sequences are SCOP domains of up to 200 residues, and the model is the paper's, trained on the sample.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from reference_data import scop_domains

from skaspf.datasets import sample_paths
from skaspf.io import write_fasta

# A child's peak memory starts from its parent's size, so a small interpreter stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "skaspf", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
"""


def run(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of a command."""
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, arguments)]).split()
    return float(seconds), float(megabytes)


def main() -> None:
    proteins = [domain.protein for domain in scop_domains() if len(domain.protein) <= 200]
    print(f"skaspf --help: {min(run('--help')[0] for _ in range(5)):.2f} s\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("train", *sample_paths(), "-o", folder / "model.joblib")
        print("sequences  seconds  peak MB  written MB")
        for step in (len(proteins), 10, 1):
            write_fasta(queries := proteins[::step], folder / "queries.fasta")
            output = folder / str(step)
            seconds, peak = run("predict", folder / "queries.fasta", "-m", folder / "model.joblib", "-o", output)
            sizes = [path.stat().st_size for path in output.iterdir()]
            assert len(sizes) == len(queries)
            print(f"{len(queries):9,}  {seconds:7.1f}  {peak:7.0f}  {sum(sizes) / 1e6:10.0f}", flush=True)


if __name__ == "__main__":
    main()
