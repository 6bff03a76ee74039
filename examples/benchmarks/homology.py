"""Time `homology_groups` on the 8,451 SCOP domains, and judge its groups by SCOP's classification.

python examples/benchmarks/homology.py [N_JOBS]
"""

import sys
from collections import Counter, defaultdict
from itertools import combinations
from time import perf_counter

from reference_data import scop_domains

from skaspf.model_selection import homology_groups

domains = scop_domains()
start = perf_counter()
groups = homology_groups([domain.protein for domain in domains], n_jobs=int(sys.argv[1]) if sys.argv[1:] else None)
print(f"{len(domains):,} domains in {perf_counter() - start:.0f} s")
print(f"{len(set(groups)):,} groups, the largest of {Counter(groups).most_common(1)[0][1]}")

members, families = defaultdict(list), defaultdict(list)
for domain, group in zip(domains, groups, strict=True):
    members[group].append(domain)
    families[domain.sccs].append((domain.protein, group))
together = [a.superfamily == b.superfamily for group in members.values() for a, b in combinations(group, 2)]
print(f"{sum(together) / len(together):.1%} of the {len(together):,} pairs that share a group share a superfamily")

# What a large set loses: a pair on its own skips the filter, and needs a lower score to be more than chance.
pairs = [pair for family in families.values() for pair in combinations(family[:12], 2)]
kept = [group_a == group_b for (a, group_a), (b, group_b) in pairs if not homology_groups([a, b])[1]]
print(
    f"{sum(kept) / len(kept):.1%} of {len(kept):,} pairs of one family that are grouped on their own are grouped here"
)
