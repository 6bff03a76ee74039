"""What every display asks of its input."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def only_one(items: Sequence[T], name: str) -> T:
    if len(items) != 1:
        raise ValueError(f"a picture shows one protein, but {name} has {len(items)}; pick one")
    return items[0]
