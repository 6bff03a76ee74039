"""Predict one chain of the sample from the others, offline, and save its map and a picture.

The chain is a lactate dehydrogenase, and the others include two malate dehydrogenases, its remote relatives. Threading
finds those. The paper's method would need a near copy.
"""

import matplotlib.pyplot as plt
import numpy as np

from skaspf import DistanceMapRegressor, TemplateRegressor
from skaspf.datasets import load_sample
from skaspf.metrics import contact_precision, guessing_precision
from skaspf.plotting import DistanceMapDisplay

proteins = {protein.id: protein for protein in load_sample()}
query = proteins.pop("1a5z_A")
print(f"Contact precision on {query.id}, where guessing gives {guessing_precision([query]):.2f}:")

figure, axes = plt.subplots(1, 2, figsize=(12, 5), layout="constrained")
for model, ax in zip([DistanceMapRegressor(), TemplateRegressor()], axes, strict=True):
    name = type(model).__name__
    distances = model.fit(list(proteins.values())).predict([query.sequence])[0]
    print(f"  {contact_precision([query], [distances]):.2f}  {name}")
    np.save(f"quickstart_{name}.npy", distances)
    DistanceMapDisplay.from_predictions(query, distances, name=name, ax=ax)
figure.savefig("quickstart.png")
print("Wrote the maps as quickstart_*.npy, and the picture as quickstart.png")
