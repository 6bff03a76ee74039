"""What keeps saved objects readable: a format number, and an import path that never moves."""

from collections.abc import Callable
from typing import Any, TypeVar

FORMAT = 1
"""Raise this, and migrate older states in ``__setstate__``, whenever a saved state changes its meaning."""

T = TypeVar("T", bound=type)


def public(module: str) -> Callable[[T], T]:
    """Make a class pickle under the public module that exports it."""

    def relocate(cls: T) -> T:
        cls.__module__ = module
        return cls

    return relocate


def check_format(state: dict[str, Any]) -> None:
    """Raise unless this release can read a saved state."""
    if state["format"] > FORMAT:
        raise ValueError(
            f"it was saved in format {state['format']} by a newer skaspf, and this one reads up to format {FORMAT}; "
            "upgrade skaspf"
        )
