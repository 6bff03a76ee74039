import pickle

import numpy as np
import pytest

from skaspf import Protein
from skaspf.core.atoms import CA, CB, C, N, O
from skaspf.core.samples import as_proteins


@pytest.fixture
def chain(sample):
    return next(p for p in sample if len(p) > 60 and p.observed.all() and "G" in p.sequence)


def test_a_protein_cannot_be_changed(chain):
    given = chain.coordinates.copy()
    protein = Protein("a", chain.sequence, given)
    given[:] = 0
    assert protein.distance_map().max() > 0
    for copy in protein, pickle.loads(pickle.dumps(protein)):
        assert copy == protein
        with pytest.raises(AttributeError):
            copy.sequence = "A"
        with pytest.raises(ValueError, match="read-only"):
            copy.coordinates[0] = 0


@pytest.mark.parametrize(("dropped", "tolerance"), [([CB], 0.2), ([N, C, O, CB], 0.6)])
def test_a_missing_cb_is_placed_near_the_real_one(chain, dropped, tolerance):
    atoms = chain.coordinates.copy()
    atoms[:, dropped] = np.nan
    assert np.linalg.norm(Protein("a", chain.sequence, atoms).cb - chain.cb, axis=1).mean() < tolerance


def test_the_map_uses_ca_for_glycine_and_nan_for_unseen_residues():
    atoms = np.zeros((3, 5, 3))
    atoms[0, CB], atoms[1, CA], atoms[1, CB], atoms[2] = (3, 0, 0), (0, 4, 0), (9, 9, 9), np.nan
    protein = Protein("a", "AGA", atoms)
    np.testing.assert_array_equal(protein.distance_map(), [[0, 5, np.nan], [5, 0, np.nan], [np.nan] * 3])
    assert protein.observed.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "empty"),
        (["MK-T"], "position 3"),
        (["ATGGCGTACGTTAGC"], "DNA"),
        (["data/1abc.pdb"], "path"),
        (["K" * 10_001], "limit is 10,000"),
    ],
)
def test_bad_samples_are_refused_with_their_cause(X, message):
    with pytest.raises(ValueError, match=message):
        as_proteins(X)


def test_a_bare_string_is_one_protein():
    assert [protein.sequence for protein in as_proteins("mkt ayi*")] == ["MKTAYI"]
