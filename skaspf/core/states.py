"""The alphabets of secondary structure, and the reductions from eight states to three."""

import re

import numpy as np

THREE_STATES = "HEL"
EIGHT_STATES = "HGIEBTS-"
UNSEEN = "?"

REDUCTIONS = {"dssp": ("GH", "EB"), "stride": ("GH", "Eb"), "define": ("GH", "E"), "jpred": ("H", "EB")}
"""The letters that count as helix and as strand. All the rest are loop."""

_LOOPS = "LCP.~_ "  # how programs spell loop; P is the polyproline helix of DSSP 4
_LETTERS = EIGHT_STATES + "b" + _LOOPS
_STRAY = re.compile(f"[^{re.escape(_LETTERS + UNSEEN)}]")
_TABLES = {
    name: str.maketrans(dict.fromkeys(_LETTERS, "L") | dict.fromkeys(helix, "H") | dict.fromkeys(strand, "E"))
    for name, (helix, strand) in REDUCTIONS.items()
}
_KEEP_EIGHT = str.maketrans(dict.fromkeys(_LOOPS, "-") | {"b": "B"})


def state_alphabet(reduction: str | None) -> str:
    """Return the states that a reduction leaves."""
    if reduction is not None and reduction not in REDUCTIONS:
        raise ValueError(f"unknown reduction {reduction!r}; choose from {', '.join(REDUCTIONS)}, or None")
    return THREE_STATES if reduction else EIGHT_STATES


def reduce_states(states: str, reduction: str | None = "dssp") -> str:
    """Reduce eight states to helix (H), strand (E) and loop (L).

    Parameters
    ----------
    states : str
        The letters of DSSP or STRIDE. Loop may be ``-``, ``C``, ``L`` or a space. ``?`` stays as it is.
    reduction : {"dssp", "stride", "define", "jpred"} or None, default="dssp"
        Helix is G and H, but H alone for ``"jpred"``. Strand is E and B for ``"dssp"`` and ``"jpred"``, E and b for
        ``"stride"``, and E alone for ``"define"``. None keeps eight states, and spells loop ``-``.

    Examples
    --------
    >>> reduce_states("-GGGTBEE?"), reduce_states("-GGGTBEE?", "jpred")
    ('LHHHLEEE?', 'LLLLLEEE?')
    """
    state_alphabet(reduction)
    if not isinstance(states, str):
        raise TypeError(f"states must be a string with a letter for each residue, not {type(states).__name__}")
    if stray := _STRAY.search(states):
        raise ValueError(
            f"{stray.group()!r} at position {stray.start() + 1} is not a secondary-structure state; "
            f"use {EIGHT_STATES} or {THREE_STATES}, and {UNSEEN} where it is unknown"
        )
    return states.translate(_TABLES[reduction] if reduction else _KEEP_EIGHT)


def reduce_probabilities(probabilities: np.ndarray, reduction: str | None = "dssp") -> np.ndarray:
    """Sum the columns of the eight states that a reduction merges. Three columns stay as they are."""
    alphabet = state_alphabet(reduction)
    if probabilities.shape[-1] == len(alphabet):
        return probabilities
    return probabilities @ np.eye(len(alphabet))[encode_states(reduce_states(EIGHT_STATES, reduction), alphabet)]


def encode_states(states: str, alphabet: str = THREE_STATES) -> np.ndarray:
    """Return each state's index in `alphabet` as int8, and −1 for any other letter."""
    codes = np.full(128, -1, np.int8)
    codes[list(alphabet.encode())] = range(len(alphabet))
    return codes[np.frombuffer(states.encode("ascii"), np.uint8)]


def decode_states(codes: np.ndarray, alphabet: str = THREE_STATES) -> str:
    """Return the letters of state codes, with ``?`` for −1."""
    return np.frombuffer((alphabet + UNSEEN).encode(), np.uint8)[codes].tobytes().decode()


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and stop of each run of equal values.

    >>> [bounds.tolist() for bounds in runs(np.array([0, 0, 1, 2, 2]))]
    [[0, 2, 3], [2, 3, 5]]
    """
    changes = np.ones(len(values) + 1, bool)
    changes[1:-1] = values[1:] != values[:-1]
    bounds = np.flatnonzero(changes)
    return bounds[:-1], bounds[1:]


def in_long_runs(mask: np.ndarray, length: int) -> np.ndarray:
    """Return `mask` without its runs of fewer than `length`."""
    starts, stops = runs(mask)
    return mask & np.repeat(stops - starts >= length, stops - starts)
