import numpy as np
import pytest

from skaspf import Protein
from skaspf.alignment import align_sequences, substitution_matrix
from skaspf.core.alphabet import AMINO_ACIDS, encode
from skaspf.model_selection import _homology, homology_groups
from skaspf.model_selection._ungapped import ungapped_scores


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_chain(rng, length):
    return "".join(rng.choice(list(AMINO_ACIDS), length))


def mutant(rng, sequence, identity):
    letters = list(sequence)
    for k in rng.permutation(len(letters))[round(identity * len(letters)) :]:
        letters[k] = rng.choice([a for a in AMINO_ACIDS if a != letters[k]])
    return "".join(letters)


def test_the_families_of_the_sample(sample):
    groups = dict(zip((protein.id[:4] for protein in sample), homology_groups(sample), strict=True))
    assert groups["1crj"] == groups["1yeb"] == groups["1m60"]
    assert groups["1a0j"] == groups["1hne"] == groups["4zhl"]
    assert len({groups[name] for name in ("1crj", "1a0j", "1emd", "1a8o", "1lcd", "1as5")}) == 6


def test_the_threshold(rng):
    chain = random_chain(rng, 300)
    pair = [chain, mutant(rng, chain, 0.4)]
    assert homology_groups(pair).tolist() == [0, 0]
    assert homology_groups(pair, identity=0.5).tolist() == [0, 1]


def test_relatives_of_relatives_and_shared_domains(rng):
    a, b, c, d = (random_chain(rng, 100) for _ in range(4))
    assert homology_groups([a, d, c, a + b * 3, random_chain(rng, 400) + b + c]).tolist() == [0, 1, 0, 0, 0]


def test_short_matches_link_nothing(rng):
    peptides = [random_chain(rng, 12) for _ in range(15)]
    tagged = ["MGSSHHHHHHSSGLVPRGSH" + random_chain(rng, 70) for _ in range(10)]
    assert len(set(homology_groups(peptides + tagged + [random_chain(rng, 900)]))) == 26


def test_unobserved_tags_link_nothing_but_copies_always_share_a_group(rng):
    tag, first, second = (random_chain(rng, 60) for _ in range(3))
    head, tail = np.zeros((2, 120, 5, 3))
    head[60:] = tail[:60] = np.nan
    assert homology_groups([Protein("a", tag + first, tail), Protein("b", tag + second, tail)]).tolist() == [0, 1]
    assert homology_groups([Protein("a", tag + first, tail), Protein("b", tag + first, head)]).tolist() == [0, 0]
    assert homology_groups(["MK", "XXXX", "MK", "XXXX"]).tolist() == [0, 1, 0, 1]


def test_the_filter_threads_and_order_change_nothing(rng, monkeypatch):
    founders = [random_chain(rng, length) for length in rng.integers(80, 200, 20)]
    chains = founders + [mutant(rng, chain, 0.45) for chain in founders]
    expected = list(range(20)) * 2
    assert homology_groups(chains).tolist() == expected
    monkeypatch.setattr(_homology, "_CHEAP_CELLS", 0)
    assert homology_groups(chains, n_jobs=2).tolist() == homology_groups(chains[::-1]).tolist() == expected


def test_the_filter_scores_like_alignment_without_gaps(rng):
    chains = [random_chain(rng, length) for length in (1, 9, 70, 150)]
    offsets, residues = np.cumsum([0, *map(len, chains)]), encode("".join(chains))
    profile = np.insert(substitution_matrix().astype(np.int8)[:, residues], offsets[1:], -128, axis=1)
    scores = ungapped_scores(residues, offsets, np.ascontiguousarray(profile), offsets + np.arange(5))
    expected = [[align_sequences(a, b, gap_open=1e4).score for b in chains] for a in chains]
    assert np.array_equal(np.minimum(scores, 117), np.minimum(expected, 117))


@pytest.mark.parametrize("identity", [30, 0, "0.3"])
def test_bad_identity(identity):
    with pytest.raises(ValueError, match=r"0\.3 for 30%"):
        homology_groups(["MK"], identity=identity)
