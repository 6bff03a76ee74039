"""Collects the commands, and turns their errors and warnings into one line each."""

import atexit
import gc
import os
import pkgutil
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from skaspf import __version__
from skaspf.cli import commands, console

app = typer.Typer(
    name="skaspf",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # plain help starts in half the time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"skaspf {__version__}")
        raise typer.Exit


@app.callback()
def _skaspf(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Protein distance maps, secondary structure, templates and 3D models from sequence."""


def _without_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: console.warn(str(message))
            try:
                command(**arguments)
            except (typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
                raise
            except Exception as error:
                if os.environ.get("SKASPF_DEBUG"):
                    raise
                console.fail(error)
                raise typer.Exit(1) from None

    return run


for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    if not name.startswith("_"):
        app.command(name)(_without_tracebacks(getattr(import_module(f"{commands.__name__}.{name}"), name)))


def main() -> None:
    """Run the command line."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every console can show Å
    # Libraries load a million lasting objects. Searching them for garbage, early or at exit, takes a third of a run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app(prog_name="skaspf")
