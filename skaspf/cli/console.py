"""Results go to standard output, and progress and trouble to standard error. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

T = TypeVar("T")


def printable(text: object) -> str:
    """Return text without the control characters by which a name could drive the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in str(text))


@cache
def _stderr() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: object = "") -> None:
    """Print a result."""
    print(printable(text))


def note(text: object, style: str = "") -> None:
    """Print a remark that is no result."""
    from rich.text import Text

    _stderr().print(Text(printable(text), style))


def warn(text: object) -> None:
    """Print a warning."""
    note(f"warning: {text}", "yellow")


def describe(error: BaseException) -> str:
    """Return an error as a sentence for the user."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}"
    if isinstance(error, MemoryError):
        return "out of memory; use fewer --jobs, a smaller library or shorter chains"
    if isinstance(error, ValueError | TypeError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error} (set SKASPF_DEBUG=1 for a traceback)"


def fail(error: BaseException | str) -> None:
    """Print an error."""
    note(f"error: {error if isinstance(error, str) else describe(error)}", "red")


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """Print a table whose cells are never cut. Floats get three decimals, and None and NaN are dashes."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    def cell(value: Any) -> str:
        if value is None or value != value:
            return "-"
        return f"{value:.3f}" if isinstance(value, float) else printable(value)

    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for k, column in enumerate(columns):
        is_text = any(isinstance(row[k], str) for row in rows)
        grid.add_column(printable(column), justify="left" if is_text else "right", no_wrap=True)
    for row in rows:
        grid.add_row(*map(cell, row))
    if title:
        say(title)
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(grid)


@contextmanager
def _bar() -> Iterator["Progress"]:
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        console=_stderr(),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results that are piped must stay in the pipe
        disable=not _stderr().is_terminal,
    ) as bar:
        yield bar


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield items under a progress bar, which shows on a terminal only."""
    total = len(items) if isinstance(items, Sized) else total
    with _bar() as bar:
        task = bar.add_task(printable(description), total=total, count="")
        for done, item in enumerate(items, 1):
            yield item
            bar.update(task, completed=done, count=f"{done:,}/{total:,}" if total else f"{done:,}")


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show that one long step is under way."""
    with _bar() as bar:
        bar.add_task(printable(description), total=None, count="")
        yield
