"""Errors that say where a file is wrong, and what a batch does with them."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias, TypeVar

from skaspf.core.saving import public

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]
OnError: TypeAlias = Literal["warn", "raise"] | Callable[[Exception], Any]


@public("skaspf.io")
class ReadError(ValueError):
    """A file that cannot be used. The message gives the file, the line where known, the cause and the remedy.

    Attributes
    ----------
    path : str
    problem : str
        The cause and the remedy.
    line : int or None
        Counted from 1.

    Examples
    --------
    >>> print(ReadError("a.fasta", "the record has no residues; remove it", 3))
    a.fasta, line 3: the record has no residues; remove it
    """

    def __init__(self, path: StrPath, problem: str, line: int | None = None) -> None:
        self.path, self.problem, self.line = os.fspath(path), problem, line
        super().__init__(self.path, problem, line)

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.problem}" if self.line else f"{self.path}: {self.problem}"


@public("skaspf.io")
class SkippedInputWarning(UserWarning):
    """A file or record of a batch could not be read. The others were."""


def survivors(outcomes: Iterable[T | Exception], on_error: OnError) -> Iterator[T]:
    """Yield the results of a batch and report its failures. A batch of nothing but failures raises the last."""
    if not callable(on_error) and on_error not in ("warn", "raise"):
        raise ValueError(f"on_error must be 'warn', 'raise' or a function, not {on_error!r}")

    def report(error: Exception) -> None:
        if callable(on_error):
            on_error(error)
        else:  # without a registry, a warning shows again when the call is repeated
            warnings.warn_explicit(f"skipped {error}", SkippedInputWarning, "skaspf.io", 0)

    held: Exception | None = None  # the latest failure, for as long as nothing has succeeded
    succeeded = False
    for outcome in outcomes:
        if held is not None:
            report(held)
            held = None
        if not isinstance(outcome, Exception):
            succeeded = True
            yield outcome
        elif on_error == "raise":
            raise outcome
        elif succeeded:
            report(outcome)
        else:
            held = outcome
    if held is not None:
        raise held


def each_outcome(read: Callable[[Any], Iterable[T | Exception]], sources: Iterable[Any]) -> Iterator[T | Exception]:
    """Yield what `read` gives for each source, and the error in place of what it cannot give."""
    for source in sources:
        try:
            yield from read(source)
        except (ReadError, OSError) as error:
            yield error
        except Exception as error:  # whatever one file does to a parser, the rest of the batch goes on
            yield ReadError(str(source), f"cannot be read ({error!r}); check that the file is whole, and of its format")
