import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from skaspf.geometry._minimize import minimize
from skaspf.geometry._peptides import atoms_of, place_sites, state_from_torsions, state_gradient
from skaspf.geometry._terms import bond_energy, contact_energy, pair_energy, torsion_energy

LENGTH = 12
HELIX = state_from_torsions(np.radians([[-62.0, -43.0]] * LENGTH))
PAIRS = np.column_stack(np.triu_indices(LENGTH, 1))
EVERY = np.ones(LENGTH, np.uint8)
_rng = np.random.default_rng(0)
TABLES = _rng.random((LENGTH, 36, 36), np.float32)
CURVES = (
    np.column_stack([7 * PAIRS + 11, np.arange(len(PAIRS))]).astype(np.uint32),
    np.tile(np.float32([6, 2, 1]), (len(PAIRS), 1)),  # knots from 6 to 12 Å, so that pairs lie past both ends
    _rng.random((len(PAIRS), 13), np.float32),
    np.full((len(PAIRS), 4), -1, np.float32),
)
TERMS = {
    "pairs": lambda sites, gradient: pair_energy(sites, gradient, *CURVES),
    "bonds": lambda sites, gradient: bond_energy(sites, gradient, 1.0),
    "torsions": lambda sites, gradient: torsion_energy(sites, gradient, TABLES, 1.0),
    "clashes": lambda sites, gradient: contact_energy(sites, gradient, PAIRS, EVERY, EVERY, 1.0, 0.0),
    "hydrogen bonds": lambda sites, gradient: contact_energy(sites, gradient, PAIRS, EVERY, EVERY, 0.0, 1.0),
}


def energy(term, state):
    sites = place_sites(state)
    gradient = np.zeros_like(sites)
    return TERMS[term](sites, gradient), state_gradient(state, sites, gradient)


@pytest.mark.parametrize("term", TERMS)
@given(seed=st.integers(0, 10_000))
def test_gradients_match_finite_differences(term, seed):
    shake, direction = np.random.default_rng(seed).normal(size=(2, *HELIX.shape))
    state = HELIX + 0.4 * shake
    slope = (energy(term, state + 1e-6 * direction)[0] - energy(term, state - 1e-6 * direction)[0]) / 2e-6
    assert (energy(term, state)[1] * direction).sum() == pytest.approx(slope, rel=1e-4, abs=1e-5)


@given(phi=st.floats(-3.1, 3.1), psi=st.floats(-3.1, 3.1))
def test_a_chain_has_the_torsions_it_was_built_from(phi, psi):
    state = state_from_torsions(np.array([[phi, psi]] * 3))
    path = [gemmi.Position(*atom) for atom in atoms_of(state)[:, :3].reshape(-1, 3)]
    found = [gemmi.calculate_dihedral(*path[k : k + 4]) for k in (2, 3, 4)]
    np.testing.assert_allclose(np.exp(1j * np.array(found)), np.exp(1j * np.array([phi, psi, np.pi])), atol=1e-5)
    assert energy("bonds", state)[0] < 1e-12


def test_an_ideal_helix_has_hydrogen_bonds_and_no_clash():
    assert energy("hydrogen bonds", HELIX)[0] < -0.5 * (LENGTH - 4)
    assert energy("clashes", HELIX)[0] == 0


def test_the_minimiser_crosses_a_curved_valley():
    _, position = minimize(lambda x: (rosen(x), rosen_der(x)), np.zeros(6), 300)
    np.testing.assert_allclose(position, 1, atol=1e-3)
