"""PSIPRED's ss2 format."""

import numpy as np
from numpy.typing import ArrayLike

from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import numbered_lines
from skaspf.io._output import atomic_write

_COLUMNS = "LHE"  # coil, helix, strand


def read_ss2(path: StrPath) -> tuple[str, str, np.ndarray]:
    """Read a PSIPRED ss2 file.

    Returns
    -------
    sequence : str
    states : str
        Over H, E and L; the file's C is L.
    probabilities : ndarray of shape (L, 3)
        In the order H, E, L, as they stand in the file, where they need not sum to one.
    """
    sequence, states, scores = "", "", []
    for number, line in numbered_lines(path):
        if line[0] == "#":
            continue
        try:
            position, letter, state, *rest = line.upper().split()
            coil, helix, strand = map(float, rest)
            if int(position) != len(sequence) + 1 or len(letter) != 1 or state not in ("H", "E", "C", "L", "?"):
                raise ValueError
        except ValueError:
            problem = f"expected {len(sequence) + 1}, a residue, H, E or C, and three scores; give a PSIPRED ss2 file"
            raise ReadError(path, problem, number) from None
        sequence += letter
        states += state.replace("C", "L")
        scores.append((helix, strand, coil))
    if not scores:
        raise ReadError(path, "it holds no residues; give a PSIPRED ss2 file")
    return sequence, states, np.array(scores, np.float32)


def write_ss2(
    sequence: str, states: str, probabilities: ArrayLike | None, path: StrPath, *, classes: str = "HEL"
) -> None:
    """Write three-state secondary structure as PSIPRED does.

    Parameters
    ----------
    sequence : str
    states : str
        Over H, E and L (or C). An unseen residue, ``?``, is written as coil with scores of zero.
    probabilities : array-like of shape (L, 3) or None
        None gives each residue's state a score of one.
    path : path
    classes : str, default="HEL"
        The state of each column of `probabilities`.
    """
    states = states.replace("C", "L")
    if strays := set(states) - set("HEL?"):
        raise ValueError(f"ss2 holds the states H, E and L, not {''.join(sorted(strays))!r}; use reduce_states first")
    if probabilities is None:
        probabilities = [[state == column for column in classes] for state in states]
    scores = np.asarray(probabilities, float)
    if len(states) != len(sequence) or scores.shape != (len(sequence), 3):
        raise ValueError(f"{len(sequence)} residues need as many states and rows of three probabilities")
    rows = zip(sequence, states, scores[:, [classes.index(state) for state in _COLUMNS]].tolist(), strict=True)
    with atomic_write(path) as file:
        file.write("# PSIPRED VFORMAT (skaspf)\n\n")
        for k, (letter, state, (coil, helix, strand)) in enumerate(rows, 1):
            file.write(f"{k:4d} {letter} {state if state in 'HE' else 'C'}  {coil:6.3f} {helix:6.3f} {strand:6.3f}\n")
