"""Reading predictions: lists of pairs, matrices, NumPy files and 3D models."""

import zipfile
import zlib
from io import BytesIO
from typing import IO, Any

import numpy as np

from skaspf.core.contacts import mostly_distances
from skaspf.core.distogram import Distogram
from skaspf.core.limits import check_length
from skaspf.core.protein import Protein
from skaspf.io._any import load_protein
from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import STRUCTURE_SUFFIX, open_binary, split_name
from skaspf.io._prediction import TRROSETTA_EDGES, Prediction
from skaspf.io._prediction_text import KNOWN_FORMATS, pair_maps, read_table
from skaspf.io._structures import read_protein

_NPZ_KEYS = ("dist", "distances", "contacts", "sequence")


def _from_matrix(values: np.ndarray) -> dict[str, Any]:
    """Make a square array symmetric, and tell distances from scores."""
    if values.ndim != 2 or values.shape[0] != values.shape[1] or len(values) < 2:
        raise ValueError(f"its shape is {values.shape}, not L × L; check that the file is whole, or {KNOWN_FORMATS}")
    values = values.astype(np.float32)
    if not np.array_equal(values, values.T, equal_nan=True):  # one triangle may be empty
        halves = [half for half in (np.triu(values, 1), np.tril(values, -1).T) if np.nan_to_num(half).any()]
        mean = np.mean(halves, axis=0) if halves else np.zeros_like(values)
        values = mean + mean.T + np.diag(np.nan_to_num(values.diagonal()))
    # Distances are short near the diagonal, where scores are high. Either may be left blank there.
    diagonals = (values.diagonal(k) for k in range(1, len(values)))
    nearest = next((each[each > 0] for each in diagonals if (each > 0).any()), None)
    if nearest is None or (values < 0).any():
        return {"contacts": values}
    near, usual = nearest.mean(), np.median(values[values > 0])
    if 0.3 < near < 0.8 and usual > 1.5 * near and values[values > 0].min() > 0.2:
        raise ValueError("its values look like distances in nanometres; multiply them by 10")
    are_distances = mostly_distances(values) and near < 2 * usual
    return {"distances" if are_distances else "contacts": values}


def _from_array(values: np.ndarray) -> dict[str, Any]:
    values = values.squeeze()
    if values.ndim != 3 or values.shape != (len(values), len(values), len(TRROSETTA_EDGES) - 1):
        return _from_matrix(values)
    if not np.allclose(values.sum(axis=2, dtype=np.float32), 1, atol=0.02):
        raise ValueError("its 37 bins do not sum to one; give probabilities, not logits")
    for row in values:  # the bin beyond 20 Å goes from first to last, without a second copy of the whole
        row[:] = np.roll(row, -1, axis=1)
    return {"distogram": Distogram(values.astype(np.float32, copy=False), TRROSETTA_EDGES)}


def _load_array(stream: IO[bytes]) -> np.ndarray:
    """Load an array, unless its header shows that it is too large."""
    version = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    check_length("the map", max(shape, default=0))
    if dtype.hasobject or np.prod(sorted(shape)[:-2]) > 128:
        raise ValueError(f"it holds {dtype} of shape {shape}, not one map; save each L × L map on its own")
    stream.seek(0)
    return np.lib.format.read_array(stream)


def _read_numpy(stream: IO[bytes]) -> dict[str, Any]:
    if stream.read(2) != b"PK":
        stream.seek(0)
        return _from_array(_load_array(stream))
    with zipfile.ZipFile(stream) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist()]
        arrays = {}
        for key in keys:
            if key in _NPZ_KEYS or len(keys) == 1:
                with archive.open(f"{key}.npy") as member:
                    arrays[key] = _load_array(member)
    parts: dict[str, Any] = {key: arrays.pop(key) for key in _NPZ_KEYS[1:] if key in arrays}
    if not arrays and not parts.keys() - {"sequence"}:
        raise ValueError(f"it has no array called 'dist', only {', '.join(keys)}; save the map alone, or as 'dist'")
    if "sequence" in parts:
        parts["sequence"] = "".join(np.atleast_1d(parts["sequence"]).astype(str))
    return (_from_array(*arrays.values()) if arrays else {}) | parts


def _read_text(path: StrPath, sequence: str | None) -> dict[str, Any]:
    table = read_table(path)
    maps = (
        pair_maps(table, len(table.sequence or sequence or ""), path)
        if table.lists_pairs
        else _from_matrix(table.values)
    )
    return maps | {"sequence": table.sequence}


def read_prediction(path: StrPath, sequence: StrPath | Protein | None = None) -> Prediction:
    """Read CASP RR (either mode), PSICOV, CCMpred, TSV, trRosetta npz or npy, or a model's PDB or mmCIF file.

    The content tells the format, and whether a matrix holds distances or scores. Of several models in an RR file,
    the first is read. RR rows with bounds other than those of a contact give distances, midway between the bounds.

    Parameters
    ----------
    path : path
    sequence : str, Protein or path, optional
        The sequence that was predicted, for files that do not hold it. Without one, a list of pairs ends at its
        highest position.

    Returns
    -------
    Prediction
    """
    name, suffix = split_name(path)
    given = None if sequence is None else load_protein(sequence).sequence
    try:
        if STRUCTURE_SUFFIX.fullmatch(suffix):
            model = read_protein(path)
            parts: dict[str, Any] = {"sequence": model.sequence, "distances": model.distance_map()}
        else:
            with open_binary(path) as stream:
                start = stream.read(6)
                is_numpy = start.startswith((b"\x93NUMPY", b"PK\x03\x04"))
                content = BytesIO(start + stream.read()) if is_numpy else None
            parts = _read_numpy(content) if content else _read_text(path, given)
        own = parts.pop("sequence", None)
        if own and given and own != given:
            raise ValueError("it holds another sequence than the one given; check that the two belong together")
        return Prediction(id=name, sequence=own or given, **parts)
    except ReadError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise ReadError(path, f"this is not a whole npz file ({error}); copy it or write it again") from None
    except ValueError as error:
        remedy = "" if ";" in str(error) else "; check that the file is whole"
        raise ReadError(path, f"{error}{remedy}") from None
