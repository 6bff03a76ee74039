"""Transformers: from files to proteins, and from proteins to windows of residues."""

from skaspf.preprocessing._loader import ProteinLoader
from skaspf.preprocessing._window import WindowEncoder

__all__ = ["ProteinLoader", "WindowEncoder"]
