import pickle

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

from skaspf.alignment import SequenceBank, TemplateBank, align, align_sequences, substitution_matrix

sequences = st.text("ACDWYX", min_size=1, max_size=40)
seeds = st.integers(0, 10_000)
MODES = ["local", "global", "semiglobal"]


def biopython_score(a, b, mode, gap_open, gap_extend):
    aligner = PairwiseAligner(mode="local" if mode == "local" else "global")
    aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    aligner.open_gap_score, aligner.extend_gap_score = -gap_open, -gap_extend
    if mode == "semiglobal":
        aligner.end_gap_score = 0
    return aligner.score(a, b)


@pytest.mark.parametrize("mode", MODES)
@given(sequences, sequences, st.sampled_from([(11, 1), (3, 1), (2, 2), (1, 0)]))
def test_scores_are_biopythons(mode, a, b, gaps):
    alignment = align_sequences(a, b, mode=mode, gap_open=gaps[0], gap_extend=gaps[1])
    assert alignment.score == biopython_score(a, b, mode, *gaps)


@given(sequences, sequences)
def test_the_path_earns_the_score(a, b):
    alignment = align_sequences(a, b, gap_open=4, gap_extend=1)
    blosum = substitution_matrices.load("BLOSUM62")
    skipped = np.diff(alignment.pairs, axis=0) - 1
    assert (skipped >= 0).all()
    assert alignment.score == sum(blosum[a[i], b[j]] for i, j in alignment) - (3 + skipped[skipped > 0]).sum()
    upper, lower = alignment.gapped(a, b)
    assert len(upper) == len(lower) == alignment.n_columns
    assert alignment.identities(a, b) == sum(x == y != "X" for x, y in zip(upper, lower, strict=True))


def test_gaps_go_where_they_are_cheap():
    scores = np.ones((4, 5))
    for cheap in (1, 2, 3):
        opening = np.where(np.arange(5) == cheap, 0.5, 3)
        alignment = align(scores, opening, 0.5, mode="global")
        assert cheap not in alignment.pairs[:, 1]
        assert alignment.score == 3.5


def test_a_forbidden_pair_is_avoided():
    scores = np.where(np.eye(5), 3, -9.0)
    scores[2, 2] = -np.inf
    assert align(scores, 1, 1).pairs[:, 0].tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("mode", ["local", "semiglobal"])
@given(seeds, st.integers(1, 70))
def test_a_scan_scores_like_single_alignments(mode, seed, count):
    rng = np.random.default_rng(seed)
    templates = [rng.normal(size=(length, 4)) for length in rng.integers(1, 30, count)]
    opening = [rng.uniform(1, 4, len(template)) for template in templates]
    query = rng.normal(size=(rng.integers(1, 30), 4))
    expected = [align(query @ t.T, o, 0.5, mode=mode).score for t, o in zip(templates, opening, strict=True)]
    np.testing.assert_allclose(TemplateBank(templates, opening, 0.5).scan(query, mode=mode), expected, atol=1e-4)


def test_a_long_scan_carries_its_state_from_part_to_part():
    vectors = np.random.default_rng(0).normal(size=(900, 3))
    assert TemplateBank([vectors], 2, 1).scan(vectors) == pytest.approx([align(vectors @ vectors.T, 2, 1).score])


@given(sequences, st.lists(sequences, max_size=5))
def test_a_sequence_scan_scores_like_single_alignments(query, library):
    assert SequenceBank(library).scan(query).tolist() == [align_sequences(query, b).score for b in library]


def test_an_alignment_pickles_and_converts():
    alignment = align_sequences("WHCY", "AWHCY")
    assert pickle.loads(pickle.dumps(alignment)) == alignment
    assert np.asarray(alignment).tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: align([[np.nan]], 1, 1), "NaN"),
        (lambda: align([[1]], -11, -1), "subtracted"),
        (lambda: align([[1]], 1, 1, mode="glocal"), "mode"),
        (lambda: substitution_matrix("NUC.4.4"), "amino-acid"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
