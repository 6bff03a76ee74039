"""Amino-acid property scales, from AAindex or from the user."""

import difflib
from collections.abc import Iterable
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from skaspf.core.alphabet import AMINO_ACIDS

PAPER_PROPERTIES = ("CHOC760102", "RACS820106", "WEBA780101")
"""The three AAindex accessions of the paper."""


@cache
def _aaindex() -> dict[str, Any]:
    from aaindex import aaindex1

    return {accession: aaindex1[accession] for accession in sorted(aaindex1.record_codes())}


def list_properties(about: str = "") -> dict[str, str]:
    """Return the description of each AAindex scale that has a value for all 20 amino acids, by accession.

    Parameters
    ----------
    about : str, optional
        Keep only the scales whose accession or description holds this text, in any case.

    Examples
    --------
    >>> len(list_properties())
    553
    >>> list_properties("hydropathy index")
    {'KYTJ820101': 'Hydropathy index (Kyte-Doolittle, 1982)'}
    """
    return {
        accession: record["description"]
        for accession, record in _aaindex().items()
        if None not in record["values"].values() and about.lower() in f"{accession} {record['description']}".lower()
    }


def _look_up(accession: str) -> dict[str, float | None]:
    if record := _aaindex().get(accession.strip().upper()):
        return record["values"]
    close = list(list_properties(accession))[:5] or difflib.get_close_matches(accession.upper(), _aaindex(), 3)
    advice = "; ".join(f"{name}, {_aaindex()[name]['description']}" for name in close)
    raise ValueError(
        f"{accession!r} is not an AAindex accession. "
        + (f"Did you mean {advice}?" if close else "skaspf.fragments.list_properties() lists them.")
    )


def named_scales(properties: Any) -> list[tuple[str, Any]]:
    """Return each scale in `properties`, which is one scale or a collection of them, with a name for it."""
    if isinstance(properties, str):
        properties = [properties]
    if not isinstance(properties, Iterable):
        raise ValueError(f"properties must be AAindex accessions or scales of 20 values, not {properties!r}")
    has_names = hasattr(properties, "items")
    items = list(properties.items() if has_names else enumerate(properties, 1))  # type: ignore[attr-defined]
    if not items:
        raise ValueError("properties is empty; give at least one AAindex accession or scale")
    if all(scale is None or isinstance(scale, Real) for _, scale in items):
        return [("scale 1", properties)]
    if has_names:  # in what list_properties returns, an accession comes with its description
        return [(str(name), name if _describes(scale, name) else scale) for name, scale in items]
    scales = (scale.name if hasattr(scale, "description") else scale for _, scale in items)  # a row of a ranking
    return [(s.strip().upper() if isinstance(s, str) else f"scale {k}", s) for k, s in enumerate(scales, 1)]


def _describes(text: Any, accession: Any) -> bool:
    return isinstance(text, str) and text == _aaindex().get(accession, {}).get("description")


def _scaled(name: str, scale: Any) -> np.ndarray:
    if isinstance(scale, str):
        scale = _look_up(scale)
    if hasattr(scale, "items"):
        by_letter = {str(letter).upper(): value for letter, value in scale.items()}
        scale = [by_letter.get(letter) for letter in AMINO_ACIDS]
    try:
        values = np.array(scale, float)
    except (TypeError, ValueError):
        raise ValueError(f"property {name} must hold one number for each amino acid") from None
    if values.shape != (len(AMINO_ACIDS),):
        raise ValueError(f"property {name} has shape {values.shape}; give 20 values in the order {AMINO_ACIDS}")
    if gaps := [letter for letter, value in zip(AMINO_ACIDS, values, strict=True) if not np.isfinite(value)]:
        raise ValueError(
            f"property {name} has gaps: the value is missing for {', '.join(gaps)}; "
            "choose a complete scale from skaspf.fragments.list_properties(), or give your own with all 20 values"
        )
    if not np.ptp(values):
        raise ValueError(f"property {name} has no spread: it is the same for every amino acid; leave it out")
    return (values - values.min()) / np.ptp(values)


def scale_table(properties: Any) -> np.ndarray:
    """Return the 20 × n_properties table of `properties`, each scaled to run from 0 to 1."""
    return np.column_stack([_scaled(name, scale) for name, scale in named_scales(properties)])
