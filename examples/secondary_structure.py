"""Three generations of secondary-structure predictors in one table, with Q3 and SOV.

    python examples/secondary_structure.py [STRUCTURES...]

Each predictor is cross-validated on the structures given, or on the sample, with relatives kept in one fold. A few
dozen chains teach little, so the shipped parameters stand beside them. With ``--reference``, the table is that of the
field's benchmark sets, which ``benchmarks/secondary_accuracy.py`` computes.
"""

import runpy
import sys
from pathlib import Path

from sklearn.model_selection import GroupKFold, cross_val_predict

from skaspf.datasets import load_sample
from skaspf.io import read_proteins
from skaspf.metrics import q3_score, sov_score
from skaspf.model_selection import homology_groups
from skaspf.secondary import (
    ChouFasmanClassifier,
    GORClassifier,
    NeighborsClassifier,
    PHDClassifier,
    WindowNetworkClassifier,
    assign_states,
)


def main(paths):
    proteins = read_proteins(paths) if paths else load_sample()
    observed = [assign_states(protein) for protein in proteins]
    folds = list(GroupKFold(3).split(proteins, groups=homology_groups(proteins)))

    def scores(predicted):
        return f"{100 * q3_score(observed, predicted):8.1f}{100 * sov_score(observed, predicted):7.1f}"

    print(f"{len(proteins)} chains, one sequence each; in %, with the dssp reduction")
    print(f"{'':24}{'cross-validated':>15}{'shipped':>15}\n{'':24}" + 2 * f"{'Q3':>8}{'SOV':>7}")
    for model in (
        ChouFasmanClassifier(init=None),
        GORClassifier(),
        NeighborsClassifier(),
        WindowNetworkClassifier(hidden_layer_sizes=(32,), max_epochs=3),
        PHDClassifier(hidden_layer_sizes=(32,), n_networks=2, max_epochs=3),
    ):
        shipped = scores(model.pretrained().predict(proteins)) if hasattr(model, "pretrained") else ""
        print(f"{type(model).__name__:24}{scores(cross_val_predict(model, proteins, observed, cv=folds))}{shipped}")
    print("The shipped parameters may have learned from relatives of these chains.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--reference"]:
        sys.path.insert(0, str(Path(__file__).with_name("benchmarks")))
        runpy.run_module("secondary_accuracy")["main"]([])
    else:
        main(sys.argv[1:])
