"""Grid-search subsets of amino-acid properties, holding relatives out together.

python examples/search_properties.py [STRUCTURES ...]    # files or folders; by default the sample
"""

import sys
from itertools import combinations

from sklearn.model_selection import GridSearchCV, GroupKFold

from skaspf import DistanceMapRegressor
from skaspf.datasets import load_sample
from skaspf.fragments import PAPER_PROPERTIES
from skaspf.io import read_proteins
from skaspf.metrics import contact_scorer, guessing_precision
from skaspf.model_selection import homology_groups

proteins = read_proteins(sys.argv[1:]) if sys.argv[1:] else load_sample()
groups = homology_groups(proteins)

subsets = [subset for size in (1, 2, 3) for subset in combinations(PAPER_PROPERTIES, size)]
subsets.append((*PAPER_PROPERTIES, "KYTJ820101"))  # with hydropathy
search = GridSearchCV(
    DistanceMapRegressor(),
    {"properties": subsets},
    scoring=contact_scorer(),
    refit="mcc",
    cv=GroupKFold(min(4, len(set(groups)))),
)
results = search.fit(proteins, groups=groups).cv_results_

print(f"{len(proteins)} chains in {len(set(groups))} groups")
print(f"guessing has a precision of {guessing_precision(proteins):.3f}")
print(f"{'MCC':<15}{'precision':<11}properties")
for k in results["rank_test_mcc"].argsort():
    mcc = f"{results['mean_test_mcc'][k]:.3f} ± {results['std_test_mcc'][k]:.3f}"
    print(f"{mcc:<15}{results['mean_test_precision'][k]:<11.3f}{' '.join(subsets[k])}")
print("best:", *search.best_params_["properties"], "(a lead smaller than the spread over folds means little)")
