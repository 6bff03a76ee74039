"""Where downloads and embeddings are kept."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return a folder under ``$SKASPF_CACHE``, or else under the user's cache."""
    home = os.environ.get("SKASPF_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "skaspf")
    return Path(home, name).expanduser()
