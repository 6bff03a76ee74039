"""The ``skaspf`` command."""

from skaspf.cli.app import app, main

__all__ = ["app", "main"]
