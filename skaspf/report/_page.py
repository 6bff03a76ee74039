"""The page itself: a template, with the data, the script and the viewer inside it."""

import base64
import math
import os
from importlib.resources import files
from typing import Any

import numpy as np

import skaspf
from skaspf.core.contacts import CUTOFF
from skaspf.core.protein import Protein
from skaspf.io import OutputNames, atomic_write, protein_text
from skaspf.report._findings import Findings, gather
from skaspf.report._words import LEVELS, doubtful_stretches, level_indices
from skaspf.secondary import assign_states

_MAX_CELLS = 1000  # along one side of a map; a longer chain has several residues to a cell
_UNSEEN = 65535
_ASSETS = {
    "style": "report.css",
    "script": "report.js",
    "viewer": "vendor/3Dmol-min.js",
    "viewer_licence": "vendor/3Dmol-LICENSE.txt",
}


def _packed(matrix: np.ndarray | None, block: int, pool: np.ufunc) -> str | None:
    """Return the lower triangle of a map, pooled in blocks, as base64 of 16-bit hundredths."""
    if matrix is None:
        return None
    starts = np.arange(0, len(matrix), block)
    cells = pool.reduceat(pool.reduceat(matrix, starts, axis=0), starts, axis=1)[np.tril_indices(len(starts))]
    # Rounding down keeps a distance on its own side of the cut-off.
    hundredths = np.nan_to_num(np.floor(cells.astype(float) * 100).clip(0, _UNSEEN - 1), nan=_UNSEEN)
    return base64.b64encode(hundredths.astype("<u2").tobytes()).decode()


def _structure(protein: Protein) -> dict[str, str]:
    numbered = Protein(protein.id, protein.sequence, protein.coordinates, confidence=protein.confidence)
    return {"cif": protein_text(numbered, "cif"), "states": assign_states(protein)}


def _script_data(findings: Findings) -> dict[str, Any]:
    model, truth = findings.model, findings.truth
    block = math.ceil(len(model) / _MAX_CELLS)
    confidence = np.asarray(model.confidence, float)
    return {
        "sequence": model.sequence,
        "fileName": OutputNames("")(model.id, ".cif").name,
        "block": block,
        "cutoff": CUTOFF,
        "distances": _packed(findings.distances, block, np.fmin),
        "contacts": _packed(findings.contacts, block, np.fmax),
        "errors": _packed(findings.errors if block == 1 else None, block, np.fmax),
        "trueDistances": _packed(truth.distance_map() if truth else None, block, np.fmin),
        "confidence": confidence.round(2).tolist(),
        "levels": level_indices(confidence).tolist(),
        "legend": [{"name": level.name, "colour": level.colour} for level in LEVELS],
        "states": findings.states,
        "model": _structure(model),
        "truth": _structure(truth) if truth else None,
    }


def _render(findings: Findings) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    per_residue = np.asarray(findings.model.confidence)
    confidence = float(per_residue.mean() if findings.confidence is None else findings.confidence)
    return environment.get_template("report.html").render(
        findings=findings,
        confidence=confidence,
        level=LEVELS[level_indices(confidence)],
        levels=LEVELS,
        stretches=doubtful_stretches(per_residue),
        data=_script_data(findings),
        assets={name: files(__package__).joinpath(path).read_text("utf-8") for name, path in _ASSETS.items()},
        version=skaspf.__version__,
    )


def write_report(protein: Any, estimator: Any, path: str | os.PathLike[str], *, truth: Protein | None = None) -> None:
    """Write all that an estimator predicts for one protein as an HTML page that needs no other file and no network.

    The page shows the confidence in plain words, a 3D model, the distance and contact maps, the secondary structure
    and any templates.

    Parameters
    ----------
    protein : Protein, str or Biopython record
        The query.
    estimator : fitted estimator of distance maps
        It may be a pipeline, a search or a `skaspf.DistanceMapRefiner`.
    path : path
        Where the page goes.
    truth : Protein, optional
        The true structure, which is matched to the query by alignment. The page then shows it beside the prediction,
        with scores.

    Examples
    --------
    >>> from skaspf import DistanceMapRegressor
    >>> from skaspf.datasets import load_sample
    >>> query, *library = load_sample()[:7]
    >>> write_report(query, DistanceMapRegressor().fit(library), "report.html", truth=query)  # doctest: +SKIP
    """
    page = _render(gather(protein, estimator, truth))
    with atomic_write(path) as file:
        file.write(page)
