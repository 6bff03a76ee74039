"""Time the paper's method on the 34 capsids, beside a plain NumPy and scikit-learn script; one thread unless stated.

python examples/benchmarks/fragments_speed.py
"""

import io
import pickle
import sys
from time import perf_counter

import joblib
import numpy as np
from reference_data import DATA, capsids
from sklearn.model_selection import LeaveOneGroupOut, cross_validate

from skaspf import DistanceMapRegressor, Protein
from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.metrics import contact_scorer, contact_scores
from skaspf.model_selection import leave_one_out_predict

sys.path.append(str(DATA.parent / "baselines"))
import plain_aspf


def timed(function, *arguments, **keywords):
    start = perf_counter()
    result = function(*arguments, **keywords)
    return result, perf_counter() - start


def observed_part(protein):
    """Return the residues that the baseline can take: seen, and of a known kind."""
    keep = protein.observed & (encode(protein.sequence) != UNKNOWN)
    return Protein(protein.id, "".join(np.array(list(protein.sequence))[keep]), protein.coordinates[keep])


def saved(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    return file.getvalue()


proteins = [observed_part(protein) for protein in capsids()]
chains, groups = [(protein.sequence, protein.cb) for protein in proteins], range(len(proteins))
leave_one_out_predict(DistanceMapRegressor(), proteins[3:5], [0, 1])  # loads, or the first time compiles, the kernels

plain_maps, plain = timed(plain_aspf.leave_one_out, chains)
options = {"groups": groups, "cv": LeaveOneGroupOut(), "scoring": contact_scorer()}
_, validating = timed(cross_validate, DistanceMapRegressor(), proteins, **options)
_, validating_y = timed(
    cross_validate, DistanceMapRegressor(), proteins, [p.distance_map() for p in proteins], **options
)
maps, holding_out = timed(leave_one_out_predict, DistanceMapRegressor(), proteins, groups, n_jobs=1)
_, threaded = timed(leave_one_out_predict, DistanceMapRegressor(), proteins, groups)
for name, seconds in [
    ("plain script, 34 folds", plain),
    ("cross_validate, five measures", validating),
    ("the same, with y given", validating_y),
    ("leave_one_out_predict", holding_out),
    ("the same, on all cores (default)", threaded),
]:
    print(f"{name:<34}{seconds:7.1f} s {plain / seconds:6.1f}×")

model, fitting = timed(DistanceMapRegressor().fit, proteins)
file = saved(model)
loaded, loading = timed(joblib.load, io.BytesIO(file))
_, rebuilding = timed(getattr, loaded, "estimators_")
print(f"saved: plain {len(pickle.dumps(plain_aspf.fit(chains))) / 1e6:.0f} MB, ours {len(file) / 1e6:.1f} MB")
print(f"fit {fitting:.2f} s; load {loading:.3f} s, and {rebuilding:.2f} s for the trees on first use")

agree = [
    (abs(ours - theirs) < 1e-3)[np.triu_indices(len(ours), 7)] for ours, theirs in zip(maps, plain_maps, strict=True)
]
print(f"{np.concatenate(agree).mean():.3%} of distances at separation ≥ 7 agree with the plain script's")
for name, predicted in (("plain", plain_maps), ("ours", maps)):
    print(f"precision, {name}: {contact_scores(proteins, predicted)['precision']:.4f}")
