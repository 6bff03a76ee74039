"""Embeddings of sequences, computed once and kept on disk. Reading them back needs no PyTorch."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skaspf.core.cache import cache_folder
from skaspf.io import atomic_write
from skaspf.language import load_backbone, shipped_weights_path

RESIDUE_SIZE, CHAIN_SIZE = 64, 128
UNIT = 200
"""The length of a stored vector, whose components are int8."""


class Embedding(NamedTuple):
    residues: np.ndarray
    """L × `RESIDUE_SIZE`."""
    chain: np.ndarray
    """`CHAIN_SIZE`."""

    @classmethod
    def from_unit_vectors(cls, *vectors: np.ndarray) -> "Embedding":
        return cls(*((UNIT * part).round().clip(-127, 127).astype(np.int8) for part in vectors))


class EmbeddingStore:
    """A file for each sequence, named by its hash, in a folder for the weights that embedded it."""

    def __init__(self, backbone: str, device: str | None, cache: bool | str | Path) -> None:
        self.backbone, self.device = backbone, device
        version = sha256(shipped_weights_path("embedding").read_bytes() + str(backbone).encode()).hexdigest()[:16]
        home = Path(cache).expanduser() if isinstance(cache, str | Path) else cache_folder("embeddings")
        self.folder = home / version if cache else None

    def path(self, sequence: str) -> Path | None:
        return self.folder and self.folder / sha256(sequence.encode()).hexdigest()[:32]

    def load(self, sequence: str) -> Embedding | None:
        """Return a stored embedding. A missing or damaged file gives None."""
        if path := self.path(sequence):
            with suppress(OSError, ValueError):
                chain, residues = np.split(np.frombuffer(path.read_bytes(), np.int8), [CHAIN_SIZE])
                return Embedding(residues.reshape(len(sequence), RESIDUE_SIZE), chain)
        return None

    def save(self, sequence: str, embedding: Embedding) -> None:
        if path := self.path(sequence):
            try:
                with atomic_write(path, "wb") as file:
                    file.write(embedding.chain.tobytes() + embedding.residues.tobytes())
            except OSError:
                warnings.warn(f"{self.folder} cannot be written, so embeddings are not kept; set cache=", stacklevel=1)

    def compute(self, sequence: str) -> Embedding:
        backbone = load_backbone(self.backbone, self.device)
        from skaspf.language.embedding import embed
        from skaspf.language.residues import read_residues

        return embed(backbone, read_residues(backbone, sequence))

    def library(self, sequences: Iterable[str]) -> dict[str, Embedding]:
        """Return the embeddings of sequences. Each new one is stored at once, so an interrupted call loses nothing."""
        embeddings = {}
        for sequence in dict.fromkeys(sequences):
            if not (embedding := self.load(sequence)):
                self.save(sequence, embedding := self.compute(sequence))
            embeddings[sequence] = embedding
        return embeddings

    def query(self, sequence: str) -> Embedding:
        """Return a sequence's embedding without storing it."""
        return self.load(sequence) or self.compute(sequence)
