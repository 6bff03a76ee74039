"""In a batch, one bad input neither loses the others' results nor passes in silence."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import typer

from skaspf.cli import console


class Batch:
    """Reports each failure as it happens, and makes the command exit with 1 once the rest is done.

    Use it as ``with Batch() as batch:`` around the command, and ``with batch.item(name):`` around each input.
    """

    def __init__(self) -> None:
        self.n_failed = 0

    def fail(self, error: Exception, name: object = "") -> None:
        """Report that an input was skipped, under its name unless the error has it already."""
        if os.environ.get("SKASPF_DEBUG"):
            raise error
        self.n_failed += 1
        message = console.describe(error)
        console.fail(message if message.startswith(str(name)) else f"{name}: {message}")

    @contextmanager
    def item(self, name: object) -> Iterator[None]:
        """Go on to the next input if this one fails."""
        try:
            yield
        except BrokenPipeError:
            raise
        except Exception as error:
            self.fail(error, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.n_failed and error_type is None:
            console.note(f"{self.n_failed:,} input{'s' if self.n_failed > 1 else ''} failed; see above.")
            raise typer.Exit(1)
