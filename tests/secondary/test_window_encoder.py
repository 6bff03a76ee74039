import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaspf import Protein
from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.preprocessing import WindowEncoder


@given(st.lists(st.text("DEFKLX", min_size=1, max_size=12), min_size=1, max_size=3), st.integers(1, 8), st.data())
def test_rows_are_the_literal_windows(sequences, width, data):
    position = data.draw(st.integers(0, width - 1))
    start = data.draw(st.none() | st.integers(-position, 4))
    encoder = WindowEncoder(width=width, position=position, start=start)
    rows = [
        (k, "".join(sequence[i] if 0 <= i < len(sequence) else "-" for i in range(first, first + width)))
        for k, sequence in enumerate(sequences)
        for first in range(-position if start is None else start, len(sequence) - position)
    ]
    assert encoder.letters(sequences).tolist() == [window for _, window in rows]
    assert encoder.groups(sequences).tolist() == [k for k, _ in rows]
    assert encoder.labels(sequences).tolist() == [window[position] for _, window in rows]
    units = [[float(letter == unit) for letter in window for unit in AMINO_ACIDS + "-"] for _, window in rows]
    assert encoder.fit_transform(sequences).tolist() == units


def test_profiles_become_frequencies_and_empty_columns_fall_back_on_letters():
    counts = np.zeros((2, 20))
    counts[0, :2] = 3, 1
    encoder = WindowEncoder(width=3, encoding="profile")
    row = encoder.transform([Protein("p", "AW", profile=counts)])[0]
    lit = dict(zip(encoder.get_feature_names_out()[row > 0], row[row > 0], strict=True))
    assert lit == {"end@-1": 1, "A@+0": 0.75, "C@+0": 0.25, "W@+1": 1}


@pytest.mark.parametrize(
    "parameters", [{"width": 0}, {"width": 10**6}, {"position": 17}, {"start": -9}, {"encoding": "x"}]
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        WindowEncoder(**parameters).fit(["MKTAYIAK"])
