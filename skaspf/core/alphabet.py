"""The amino-acid alphabet, and sequences as people type them."""

import re

import numpy as np

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
"""The order of residue codes, and of the columns of a profile."""
UNKNOWN = len(AMINO_ACIDS)
"""The code of X and of the ambiguous B, Z and J."""

_CODES = np.full(128, UNKNOWN, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = range(UNKNOWN)
_CODES[list(b"UO")] = _CODES[list(b"CK")]  # selenocysteine and pyrrolysine count as their parents
_THREE_LETTER_CODES = re.compile("(?:ALA|ARG|ASN|ASP|CYS|GLN|GLU|GLY|HIS|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL)+")


def encode(sequence: str) -> np.ndarray:
    """Return each residue's index in `AMINO_ACIDS`, or `UNKNOWN`, as uint8.

    >>> encode("ACUX").tolist()
    [0, 1, 1, 20]
    """
    return _CODES[np.frombuffer(sequence.encode("ascii"), np.uint8)]


def clean_sequence(text: str) -> str:
    """Return a sequence in upper case, without white space or a final ``*``, and refuse anything but letters.

    >>> clean_sequence("mkt ayi*")
    'MKTAYI'
    """
    sequence = "".join(text.split()).rstrip("*")
    if not sequence:
        raise ValueError("the sequence is empty; give at least one residue")
    if stray := re.search("[^A-Za-z]", sequence):
        raise ValueError(
            f"{stray.group()!r} at position {stray.start() + 1} of the sequence is not an amino acid; "
            "use one-letter codes without gaps, and X for an unknown residue"
        )
    return sequence.upper()


def refuse_lookalikes(sequence: str) -> None:
    """Raise if a clean sequence reads as DNA, RNA or three-letter codes. Short peptides and simple repeats pass."""
    if _THREE_LETTER_CODES.fullmatch(sequence) and len(set(re.findall("...", sequence))) > 2:
        raise ValueError("the sequence looks like three-letter codes; give one letter for each residue")
    counts = [sequence.count(letter) for letter in "ACGTU"]
    bases = sum(counts) + sequence.count("N")
    if len(sequence) >= 12 and np.count_nonzero(counts) >= 3 and bases >= 0.95 * len(sequence):
        raise ValueError("the sequence looks like DNA or RNA, not protein; translate it first")
