"""Time the ranking of all 553 complete AAindex scales on the sample that ships with the package.

python examples/benchmarks/property_ranking.py [N_JOBS]
"""

import sys
from time import perf_counter

from skaspf.datasets import load_sample
from skaspf.model_selection import rank_properties

proteins = load_sample()
start = perf_counter()
ranking = rank_properties(proteins, n_jobs=int(sys.argv[1]) if sys.argv[1:] else None)
print(f"{len(ranking)} scales on {len(proteins)} chains in {perf_counter() - start:.0f} s")
for row in (*ranking[:3], ranking[len(ranking) // 2], ranking[-1]):
    print(f"{ranking.index(row) + 1:4} MCC {row.score:6.3f} {row.name} {row.description}")
