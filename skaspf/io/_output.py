"""Writing files whole or not at all, under names that are safe."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from skaspf.io._errors import StrPath
from skaspf.io._files import COMPRESSION

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # reserved on Windows
_MAX_NAME_BYTES = 120


@contextmanager
def atomic_write(path: StrPath, mode: Literal["w", "wb"] = "w") -> Iterator[IO[Any]]:
    """Open a file that appears, or replaces an older one, only once the block has ended without an error.

    Missing folders are made. Text is UTF-8. A name that ends in ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` is compressed.
    """
    from xopen import xopen

    given = Path(path).expanduser()
    if given.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file to write")
    in_place = given.exists() and not given.is_file()  # a pipe or a device must not be replaced
    target = given.resolve()
    compression = COMPRESSION.search(given.name)
    partial = (
        given if in_place else target.with_name(f".{uuid.uuid4().hex}{compression[0].lower() if compression else ''}")
    )
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        file = xopen(partial, mode, threads=0, newline="\n" if mode == "w" else None)  # type: ignore[arg-type]
    except OSError as error:
        raise type(error)(f"{path} cannot be written ({error.strerror}); choose another place") from None
    try:
        with file:
            yield file
        if not in_place:
            if target.exists():
                os.chmod(partial, target.stat().st_mode)  # noqa: PTH101
            partial.replace(target)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)


class UniqueNames:
    """Hands out each name once. A repeat, even in another case, gets ``_2``, ``_3`` and so on."""

    def __init__(self) -> None:
        self._repeats: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        key, unique = name.casefold(), name
        while unique.casefold() in self._repeats:
            self._repeats[key] += 1
            unique = f"{name}_{self._repeats[key]}"
        self._repeats[unique.casefold()] = 1
        return unique


class OutputNames:
    """Paths for the results of named records, which stay inside one folder and never coincide.

    Parameters
    ----------
    folder : path

    Examples
    --------
    >>> names = OutputNames("out")
    >>> [names(name, ".rr").name for name in ("sp|P69905|HBA", "../../x", "X")]
    ['sp_P69905_HBA.rr', 'x.rr', 'X_2.rr']
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self._unique = UniqueNames()

    def stem(self, name: str) -> str:
        """Reserve a file name without a suffix, for a record that has several results."""
        safe = re.sub(r"[^\w.-]+", "_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        safe = safe.strip("._-") or "unnamed"
        return self._unique(f"_{safe}" if _DEVICE.match(safe) else safe)

    def __call__(self, name: str, suffix: str) -> Path:
        """Reserve the path for one record's result."""
        return self.folder / (self.stem(name) + suffix)


def one_line(text: str) -> str:
    """Return text without the tabs, line breaks and control characters that would end a field."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def table_text(text: str) -> str:
    """Return a name as one cell of a TSV table, which a spreadsheet shows as text and never runs as a formula.

    >>> table_text("=1+1")
    "'=1+1"
    """
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text
