from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skaspf.geometry import ca_rmsd, superpose, tm_score


def moved(protein, coordinates):
    return replace(protein, coordinates=coordinates @ Rotation.from_rotvec([1, 2, 3]).as_matrix() + 7)


def test_a_moved_copy_is_moved_back(sample):
    copy = moved(sample[0], sample[0].coordinates)
    assert ca_rmsd(copy, sample[0]) < 1e-3
    np.testing.assert_allclose(superpose(copy, sample[0]).coordinates, sample[0].coordinates, atol=1e-3)


def test_a_mirror_image_is_another_structure(sample):
    mirrored = moved(sample[0], -sample[0].coordinates)
    assert ca_rmsd(mirrored, sample[0]) > 5
    assert tm_score(mirrored, sample[0]) < 0.5


@pytest.mark.parametrize("noise", [0.5, 2, 4])
def test_tm_score_agrees_with_tm_align(sample, noise):
    tmtools = pytest.importorskip("tmtools")
    truth = sample[19]
    coordinates = truth.coordinates + np.random.default_rng(0).normal(0, noise, (len(truth), 1, 3))
    coordinates[150:] += 15
    model, sequence = moved(truth, coordinates), truth.sequence
    traces = (np.array(protein.coordinates[:, 1], float) for protein in (model, truth))
    reference = tmtools.tm_align(*traces, sequence, sequence, [sequence, sequence]).tm_norm_chain2
    assert tm_score(model, truth) == pytest.approx(reference, abs=0.01)


def test_chains_of_different_lengths_are_refused(sample):
    with pytest.raises(ValueError, match="pair them"):
        tm_score(sample[0], sample[1])
