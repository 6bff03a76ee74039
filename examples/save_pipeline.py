"""Build a pipeline that starts from file paths, fit it, save it, and predict with the reloaded copy.

python examples/save_pipeline.py [MODEL_FILE]    # by default pipeline.joblib
"""

import sys

import numpy as np
from sklearn.pipeline import make_pipeline

from skaspf import DistanceMapRegressor
from skaspf.datasets import sample_paths
from skaspf.io import load_model, save_model
from skaspf.preprocessing import ProteinLoader

model_file = sys.argv[1] if sys.argv[1:] else "pipeline.joblib"
*training, query = sample_paths()

pipeline = make_pipeline(ProteinLoader(), DistanceMapRegressor(n_neighbors=3, weights="distance")).fit(training)
save_model(pipeline, model_file)  # joblib.dump works too
print(f"fitted on {len(training)} files and saved to {model_file}")

reloaded = load_model(model_file)  # load only files that you trust: they can run code
(distances,) = reloaded.predict([query])
same = np.array_equal(distances, pipeline.predict([query])[0])
print(f"{query.name}: a map of shape {distances.shape}; the same after reloading: {same}")

(protein,) = reloaded[0].transform([query])
print(f"the distance of {distances[10, 40]:.1f} Å at [10, 40] is averaged from")
for neighbor in reloaded[-1].explain(protein, 10, 40):
    print(f"  {neighbor.distance:5.1f} Å in {neighbor.protein.id} at [{neighbor.i}, {neighbor.j}], {neighbor.fragment}")
