"""Sizes past which input is refused before anything is allocated."""

MAX_RESIDUES = 10_000
"""The longest chain that gets a map, which then takes 400 MB."""
MAX_DISTOGRAM = 6000
"""The longest chain that gets a whole distogram, which then takes about 4 GB."""


def check_length(name: str, length: int, limit: int = MAX_RESIDUES) -> None:
    """Raise if a chain is longer than `limit`."""
    if length > limit:
        raise ValueError(f"{name} has {length:,} residues and the limit is {limit:,}; split it into domains")
