"""From distance maps to chains that could exist."""

from skaspf.geometry._build import build_model
from skaspf.geometry._refiner import DistanceMapRefiner, predict_models
from skaspf.geometry._superposition import ca_rmsd, superpose, tm_score
from skaspf.geometry._violations import MapViolations, map_violations

__all__ = [
    "DistanceMapRefiner",
    "MapViolations",
    "build_model",
    "ca_rmsd",
    "map_violations",
    "predict_models",
    "superpose",
    "tm_score",
]
