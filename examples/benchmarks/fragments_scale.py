"""Measure the time and memory of the paper's method on a tenth to all of the 8,451 SCOP domains.

python examples/benchmarks/fragments_scale.py [N_JOBS]
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import numpy as np
from reference_data import capsids, scop_domains

from skaspf import DistanceMapRegressor


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def measure(step, query, n_jobs):
    proteins = [domain.protein for domain in scop_domains()[::step]]
    fragments = sum(len(protein) * (len(protein) - 1) // 2 for protein in proteins)
    DistanceMapRegressor().fit(proteins[:1]).predict([query])  # loads the kernels
    start = perf_counter()
    model = DistanceMapRegressor(n_jobs=n_jobs).fit(proteins)
    fitted = perf_counter()
    model.predict([query])
    return len(proteins), fragments / 1e6, fitted - start, peak_gigabytes(), perf_counter() - fitted


if __name__ == "__main__":
    n_jobs = int(sys.argv[1]) if sys.argv[1:] else None
    query = capsids()[0].sequence[:300]
    print("domains  million fragments  fit, s  ns a fragment  peak GB  300 residues, s")
    sizes, peaks = [], []
    for step in (10, 3, 1):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # a fresh one, for its peak memory
            count, millions, fitting, peak, predicting = process.submit(measure, step, query, n_jobs).result()
        print(f"{count:7,}{millions:19.1f}{fitting:8.1f}{1e3 * fitting / millions:15.0f}{peak:9.2f}{predicting:17.3f}")
        sizes.append(millions)
        peaks.append(peak)
    slope, intercept = np.polyfit(sizes, peaks, 1)
    print(f"memory: {intercept:.2f} GB + {1e3 * slope:.1f} bytes a fragment")
