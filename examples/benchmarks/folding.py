"""How good the 3D models are, what refinement does to maps, and how long a model takes.

    python examples/benchmarks/folding.py [true] [predicted] [paper] [speed] [--set validation] [--jobs 2]

Without a name, all four parts run. Predicted distograms are kept on disk until the shipped weights change.
"""

import argparse
import time
from functools import partial

import joblib
import numpy as np
from reference_data import WORK, psicov150, scop_domains
from scipy.special import ndtr
from tmtools import tm_align

from skaspf import DistanceMapRegressor, Distogram, DistogramRegressor, Protein
from skaspf.cli.console import table
from skaspf.core.atoms import CA
from skaspf.geometry import build_model, ca_rmsd, map_violations
from skaspf.geometry._embedding import landmark_scaling
from skaspf.metrics import distance_lddt, distance_mae
from skaspf.model_selection import leave_one_out_predict
from skaspf.report._words import LEVELS, level_indices


def tm_score(points, true_points, realign=False):
    """TM-align's score over the observed residues, each paired with itself unless it may realign them."""
    seen = ~np.isnan(true_points[:, 0])
    letters = "A" * seen.sum()
    pairing = None if realign else [letters, letters]
    return tm_align(
        points[seen].astype(float), true_points[seen].astype(float), letters, letters, pairing
    ).tm_norm_chain2


def scaling_scores(distances, protein):
    """Classical scaling gives Cβ points and no hand, so they are scored against the true Cβ, in both hands."""
    points = landmark_scaling(distances, np.arange(len(distances)))
    return [tm_score(hand * points, protein.cb) for hand in (1, -1)]


def true_maps(proteins, each):
    models = each(lambda protein: build_model(protein.distance_map(), protein.sequence), proteins)
    rmsd = np.array([ca_rmsd(model, protein) for model, protein in zip(models, proteins, strict=True)])
    table(
        ["chains", "share under 1 Å", "median Cα RMSD", "worst"],
        [[len(rmsd), (rmsd < 1).mean(), np.median(rmsd), rmsd.max()]],
        "From true maps (no mirror image allowed)",
    )


def distograms(proteins):
    estimator = DistogramRegressor.pretrained()
    fingerprint = joblib.hash(estimator)

    @joblib.Memory(WORK / "folding", verbose=0).cache
    def predict(sequence, fingerprint):
        return estimator.predict_distogram([sequence])[0], estimator.predict([sequence])[0]

    return [predict(protein.sequence, fingerprint) for protein in proteins]


def compare_maps(title, proteins, rows):
    def measures(maps):
        violations = np.mean([map_violations(distances) for distances in maps[::5]], axis=0)
        return distance_mae(proteins, maps), distance_lddt(proteins, maps), *violations

    columns = ["maps", "MAE", "lDDT", "triangles", "neighbors", "clashes", "embedding"]
    table(columns, [[name, *measures(maps)] for name, maps in rows.items()], f"{title} (violations: every fifth chain)")


def predicted_maps(proteins, each):
    distributions, maps = zip(*distograms(proteins), strict=True)
    sequences = [protein.sequence for protein in proteins]
    models, from_maps = each(build_model, distributions, sequences), each(build_model, maps, sequences)

    def scores(built, **options):
        pairs = zip(built, proteins, strict=True)
        return np.array([tm_score(a.coordinates[:, CA], b.coordinates[:, CA], **options) for a, b in pairs])

    scaling = np.array(each(scaling_scores, maps, proteins))
    rows = {
        "build_model from distograms": scores(models),
        "  the same, realigned by TM-align": scores(models, realign=True),
        "build_model from maps alone": scores(from_maps),
        "classical scaling, either hand": scaling.ravel(),
        "classical scaling, told the better hand": scaling.max(axis=1),
    }
    summaries = [[name, values.mean(), (values > 0.5).mean()] for name, values in rows.items()]
    table(["models", "mean TM-score", "share above 0.5"], summaries, "From DistogramRegressor, with no library")

    refined = [model.distance_map() for model in models]
    medians = [distogram.median() for distogram in distributions]
    kinds = {"plain median": medians, "predicted": maps, "refined": refined}
    compare_maps("Refining DistogramRegressor", proteins, kinds)

    confidence = np.array([model.confidence.mean() for model in models])
    lddt, tm = distance_lddt(proteins, refined, average=None), rows["build_model from distograms"]
    bands = {level.name: level_indices(confidence) == k for k, level in enumerate(LEVELS)}
    table(
        ["mean confidence", "chains", "lDDT", "TM-score", "share above 0.5"],
        [[name, b.sum(), lddt[b].mean(), tm[b].mean(), (tm[b] > 0.5).mean()] for name, b in bands.items() if b.any()],
        "What a model's confidence means",
    )


def paper_maps(proteins, each):
    library = [domain.protein for domain in scop_domains("train")[::5]]
    protocols = {
        "trained on the other chains": leave_one_out_predict(DistanceMapRegressor(), proteins),
        "trained on a fifth of SCOP train": DistanceMapRegressor().fit(library).predict(proteins),
    }
    for name, maps in protocols.items():
        refined = [model.distance_map() for model in each(build_model, maps, [p.sequence for p in proteins])]
        compare_maps(f"Refining the paper's method, {name}", proteins, {"predicted": maps, "refined": refined})
        print(f"The MAE falls by {1 - distance_mae(proteins, refined) / distance_mae(proteins, maps):.1%}.")


def joined(proteins, length):
    """Return one long chain: each protein starts where the last one ends."""
    parts, end = [], np.zeros(3)
    for protein in (protein for protein in proteins if protein.observed.all()):
        parts.append((protein.sequence, protein.coordinates - protein.coordinates[0, CA] + end))
        end = parts[-1][1][-1, CA] + [3.8, 0, 0]
    sequences, coordinates = zip(*parts, strict=True)
    return Protein("joined", "".join(sequences)[:length], np.concatenate(coordinates)[:length])


def blurred(distances):
    """Return a distogram of 48 bins that is vaguer about longer distances."""
    edges = np.geomspace(3, 90, 49, dtype=np.float32)
    probabilities = np.empty((*distances.shape, 48), np.float32)
    for row, values in zip(probabilities, distances[..., None], strict=True):
        row[:] = np.diff(ndtr((edges[1:-1] - values) / (0.3 + 0.1 * values)), prepend=0, append=1)
    return Distogram(probabilities, edges)


def speed(proteins, each):
    def seconds(*arguments):
        start = time.perf_counter()
        build_model(*arguments)
        return time.perf_counter() - start

    rows = []
    for length in (20, 200, 500, 1000, 2000):  # the first only loads the kernels
        chain = joined(proteins, length)
        times = [seconds(known, chain) for known in (chain.distance_map(), blurred(chain.distance_map()))]
        rows.append([length, *times, 2e6 * times[1] / (length * (length - 1))])
    table(["residues", "s from a map", "s from a distogram", "µs a pair"], rows[1:], "One model on one core")


def in_parallel(n_jobs, function, *columns):
    return joblib.Parallel(n_jobs)(joblib.delayed(function)(*row) for row in zip(*columns, strict=True))


def main():
    parts = {"true": true_maps, "predicted": predicted_maps, "paper": paper_maps, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--set", choices=["psicov150", "validation"], default="psicov150")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    proteins = psicov150() if options.set == "psicov150" else [d.protein for d in scop_domains("validation")]
    for name in options.parts or parts:
        parts[name](proteins, partial(in_parallel, options.jobs))
        print()


if __name__ == "__main__":
    main()
