"""Writing predictions in the field's formats, a block of rows at a time."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

import numpy as np

from skaspf.core.distogram import Distogram
from skaspf.io._errors import StrPath
from skaspf.io._files import COMPRESSION, split_name
from skaspf.io._output import atomic_write
from skaspf.io._prediction import CASP_EDGES, TRROSETTA_EDGES, Prediction

PREDICTION_FORMATS = {
    "rr": ".rr",
    "rr2": ".rr2",
    "psicov": ".psicov",
    "ccmpred": ".mat",
    "npz": ".npz",
    "npy": ".npy",
    "tsv": ".tsv",
}
"""The formats of `write_prediction`, each with its extension."""

_BLOCK = 1 << 16  # pairs


def _blocks(count: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _write_rows(file: IO[str], template: str, *columns: np.ndarray) -> None:
    """Write a row for each element of the columns. One format call to a block is several times faster than a loop."""
    for block in _blocks(len(columns[0])):
        cells = np.stack([column[block] for column in columns], axis=1, dtype=object)
        file.write(template * len(cells) % tuple(cells.ravel().tolist()))


def _pairs(scores: np.ndarray, top: int | None, *, ranked: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs i < j that have a score, or the `top` best: best first if `ranked`, and else in order."""
    flat = np.flatnonzero(np.triu(~np.isnan(scores), 1))
    if ranked or top is not None:
        flat = flat[np.argsort(-scores.ravel()[flat], kind="stable")[:top]]
    return np.divmod((flat if ranked else np.sort(flat)).astype(np.int32), len(scores))


def _binned(prediction: Prediction, pairs: tuple, edges: np.ndarray) -> np.ndarray:
    """Return the distributions of some pairs. A bare distance is certain of its bin."""
    if (distogram := prediction.distogram) is not None:
        return Distogram(distogram.probabilities[pairs], distogram.edges).rebin(edges).probabilities
    bins = np.digitize(prediction.distances[pairs], edges[1:-1])  # type: ignore[index]
    return np.eye(len(edges) - 1, dtype=np.float32)[bins]


def _write_rr(file: IO[str], prediction: Prediction, top: int | None, mode: int) -> None:
    scores = prediction.contact_scores()
    i, j = _pairs(scores, top)
    values = scores[i, j]
    target = re.sub(r"[^!-~]+", "_", prediction.id) or "prediction"
    file.write(f"PFRMAT RR\nTARGET {target}\n" + "RMODE 2\n" * (mode == 2))
    if prediction.contacts is None and prediction.distogram is None:
        file.write("REMARK From bare distances, so the scores rank pairs but are not probabilities\n")
    elif len(values) and (values[0] > 1 or values[-1] < 0):
        file.write("REMARK Scores are rescaled to lie between 0 and 1, and are not probabilities\n")
        values = (values - min(values[-1], 0)) / (values[0] - min(values[-1], 0) or 1)
    file.write("MODEL 1\n")
    sequence = prediction.sequence or ""
    width = 49 if sequence[len(sequence) // 50 * 50 :] in ("END", "ENDMDL") else 50  # residues, not keywords
    file.writelines(f"{sequence[block]}\n" for block in _blocks(len(sequence), width))
    if mode == 1:
        _write_rows(file, "%d %d 0 8 %.6f\n", i + 1, j + 1, values)
    else:
        for block in _blocks(len(i)):
            bins = _binned(prediction, (i[block], j[block]), CASP_EDGES).round(4)
            contact = bins[:, :3].sum(axis=1).clip(max=1)
            _write_rows(file, "%d %d" + " %.4f" * 11 + "\n", i[block] + 1, j[block] + 1, contact, *bins.T)
    file.write("END\n")


def _write_tsv(file: IO[str], prediction: Prediction, top: int | None) -> None:
    scores = prediction.contact_scores()
    i, j = _pairs(scores, top, ranked=False)
    columns = {"i": ("%d", i + 1), "j": ("%d", j + 1)}
    if prediction.sequence:
        letters = np.array(list(prediction.sequence))
        columns |= {"residue_i": ("%s", letters[i]), "residue_j": ("%s", letters[j])}
    if (distances := prediction.distance_map()) is not None:
        columns["distance"] = "%.3f", distances[i, j]
    if prediction.contacts is not None or prediction.distogram is not None:
        columns["contact"] = "%.6f", scores[i, j]
    templates, values = zip(*columns.values(), strict=True)
    file.write("\t".join(columns) + "\n")
    _write_rows(file, "\t".join(templates) + "\n", *values)


def _write_npz(file: IO[bytes], prediction: Prediction) -> None:
    """Write trRosetta's ``dist``, and beside it what the bins would lose."""
    length = len(prediction)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("dist.npy", "w", force_zip64=True) as member:
            header = {"descr": "<f4", "fortran_order": False, "shape": (length, length, len(TRROSETTA_EDGES) - 1)}
            np.lib.format.write_array_header_1_0(member, header)
            for rows in _blocks(length, _BLOCK // length + 1):
                member.write(np.roll(_binned(prediction, (rows,), TRROSETTA_EDGES), 1, axis=2).astype("<f4").tobytes())
        for key in ("distances", "contacts", "sequence"):
            if (values := getattr(prediction, key)) is not None:
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, values)


def _write_matrix(file: IO[str], prediction: Prediction) -> None:
    scores = prediction.contact_scores()
    lowest = np.nanmin(scores, initial=0)
    template = "\t".join(["%.6g"] * len(scores)) + "\n"
    for k, row in enumerate(scores):
        row = np.nan_to_num(row, nan=lowest)
        row[k] = 0
        file.write(template % tuple(row.tolist()))


def write_prediction(
    prediction: Prediction, path: StrPath, format: str | None = None, *, top: int | None = None
) -> None:
    """Write a prediction, atomically.

    Parameters
    ----------
    prediction : Prediction
    path : path
    format : {"rr", "rr2", "psicov", "ccmpred", "npz", "npy", "tsv"}, optional
        By default the extension decides, as in `PREDICTION_FORMATS`. ``rr2`` (CASP's ``RMODE 2``) and ``npz``
        (trRosetta) need distances or a distogram. ``npy`` holds the distances if there are any, and else the scores.
    top : int, optional
        In the formats that list pairs, write only this many of the likeliest contacts.
    """
    if not isinstance(prediction, Prediction):
        raise TypeError("write_prediction takes a Prediction, as in Prediction(sequence=sequence, distances=map)")
    format = format or {suffix: name for name, suffix in PREDICTION_FORMATS.items()}.get(split_name(path)[1])
    if format not in PREDICTION_FORMATS:
        raise ValueError(f"{path}: choose a format, by name or by extension, from {', '.join(PREDICTION_FORMATS)}")
    if format in ("rr2", "npz") and prediction.distances is None and prediction.distogram is None:
        raise ValueError(f"{path}: {format} holds distances, and {prediction.id} has only contacts; write rr instead")
    if format in ("npz", "npy") and COMPRESSION.search(str(path)):
        raise ValueError(f"{path}: NumPy could not open that; for a compressed array, end the name in .npz")
    if top is not None and top < 1:
        raise ValueError(f"top must be at least 1, not {top}")
    with atomic_write(path, "wb" if format in ("npz", "npy") else "w") as file:
        match format:
            case "rr" | "rr2":
                _write_rr(file, prediction, top, mode=1 if format == "rr" else 2)
            case "psicov":
                scores = prediction.contact_scores()
                i, j = _pairs(scores, top)
                _write_rows(file, "%d %d 0 8 %.6f\n", i + 1, j + 1, scores[i, j])
            case "ccmpred":
                _write_matrix(file, prediction)
            case "tsv":
                _write_tsv(file, prediction, top)
            case "npz":
                _write_npz(file, prediction)
            case "npy":
                distances = prediction.distance_map()
                np.save(file, prediction.contact_scores() if distances is None else distances)
