"""The layout of the network's inputs and outputs."""

import numpy as np

EDGES = np.array([3, *np.arange(4, 16.1, 0.5), *range(17, 27), *range(28, 41, 2), 44, 48, 54, 62, 72, 90], float)
"""The bounds of the 48 distance bins, in Å."""

ANGLE_BINS = (16, 8, 8)
"""Bins for the longitude and latitude of one residue as seen from another, and for the angle between their Cβ bonds."""

TEMPLATE_FEATURES = 10
