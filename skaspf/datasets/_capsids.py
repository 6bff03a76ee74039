"""The viral capsids on which the nearest-fragment method was published."""

from skaspf.core.protein import Protein
from skaspf.datasets._fetch import fetch_entries
from skaspf.io._errors import OnError, StrPath

_CLASSES = {
    "L < 150": "1C5E 1GFF 1HGZ 1IFK 1IFL 1IFP 1JMU 1MSC 1QBE 1TD4 1VD0 1W8X 2C0W 2KX4 2QUD 2VF9",
    "150 ≤ L < 300": "1AUY 1C8N 1CD3 1EI7 1F15 1F2N 1JS9 1STM 1VPS 1X36 1ZA7 2BUK 2IZW 2VTU 2VVF 2WLP 2ZL7 3FMG 3KML",
    "L ≥ 300": "1A6C 1BVP 1C8D 1DZL 1EJ6 1FN9 1HX6 1IHM 1KVP 1LP3 1M1C 1M3Y 1MUK 1OPO 1P2Z 1QHD 1SVA 1YUE 2BBD 2JHP "
    "2TBV 2XVR 3IYH 3IYK 3IYL 3JYR 3KIC 3KZ4",
}
VIRAL_CAPSIDS = {name: tuple(entries.split()) for name, entries in _CLASSES.items()}
"""The 63 entries of Asencio Cortés, Aguilar-Ruiz and Márquez Chamorro, in the length classes of their paper."""


def fetch_viral_capsids(
    *,
    all_chains: bool = False,
    mirror: StrPath | None = None,
    cache: StrPath | None = None,
    timeout: float = 30.0,
    on_error: OnError = "warn",
) -> list[Protein]:
    """Download and read the 63 entries in `VIRAL_CAPSIDS`.

    Parameters
    ----------
    all_chains : bool, default=False
        Whether to return every chain, identical copies included, in place of each entry's longest observed one.
    mirror, cache, timeout, on_error
        As in `fetch_pdb`.

    Returns
    -------
    list of Protein
    """
    ids = [entry for entries in VIRAL_CAPSIDS.values() for entry in entries]
    entries = fetch_entries(ids, True, mirror, cache, timeout, on_error)
    if all_chains:
        return [protein for chains in entries for protein in chains]
    return [max(chains, key=lambda protein: protein.observed.sum()) for chains in entries]
