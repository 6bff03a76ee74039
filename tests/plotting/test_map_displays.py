import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skaspf import DistanceMapRegressor
from skaspf.metrics import contact_counts
from skaspf.plotting import ContactMapDisplay, DistanceMapDisplay


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def maps():
    true, predicted = (values + values.T for values in np.random.default_rng(0).uniform(2, 8, (2, 30, 30)))
    true[12] = true[:, 12] = np.nan
    return true, predicted


def test_observed_distances_are_above_and_predicted_below(maps, ax):
    display = DistanceMapDisplay.from_predictions(*maps, ax=ax)
    shown = display.im_.get_array().filled(np.nan)
    np.testing.assert_array_equal(np.triu(shown), np.triu(maps[0]))
    np.testing.assert_array_equal(np.tril(shown, -1), np.tril(maps[1], -1))
    assert display.ax_ is ax
    assert (ax.get_xlim(), ax.get_ylim()) == ((0.5, 30.5), (30.5, 0.5))
    (near_red, _, near_blue, _), (far_red, _, far_blue, _) = display.im_.to_rgba(np.array([1.0, 16.0]))
    assert near_red > near_blue
    assert far_blue > far_red


def test_the_contacts_drawn_are_those_scored(maps, ax):
    display = ContactMapDisplay.from_predictions(*maps, ax=ax, cutoff=9, min_separation=4)
    kinds = np.array(display.KINDS)[display.im_.get_array()]
    ((_, wrong, missed, right),) = contact_counts(*maps, cutoff=9, min_separation=4)
    assert [(kinds == kind).sum() for kind in ("right", "wrong", "observed")] == [right, wrong, right + missed]
    assert not np.triu(kinds == "right").any()
    assert set(kinds[12, 12:]) == {"unseen"}


@pytest.mark.parametrize("display", [DistanceMapDisplay, ContactMapDisplay])
def test_from_estimator_takes_the_truth_from_the_protein(display, sample, ax):
    model = make_pipeline(FunctionTransformer(), DistanceMapRegressor()).fit(sample[:2])
    drawn = display.from_estimator(model, sample[2], ax=ax)
    np.testing.assert_array_equal(drawn.y_true, sample[2].distance_map())
    assert sample[2].id in ax.get_title()
    alone = display.from_estimator(model, sample[2].sequence, ax=ax, name=r"$\oops{$").im_.get_array()
    np.testing.assert_array_equal(alone, alone.T)
    ax.figure.savefig(io.BytesIO(), dpi=20)  # the name is not read as mathematics
    with pytest.raises(ValueError, match="one protein"):
        display.from_estimator(model, sample[:2], ax=ax)


def test_maps_of_different_sizes_are_refused(maps):
    with pytest.raises(ValueError, match="30 residues but y_pred has 29"):
        DistanceMapDisplay.from_predictions(maps[0], maps[1][1:, 1:])


def test_a_long_chain_is_drawn_in_blocks_that_keep_every_contact(ax):
    distances = np.full((2003, 2003), 30, np.float32)
    distances[2002, 4] = 5
    display = ContactMapDisplay.from_predictions(None, distances, ax=ax)
    assert np.argwhere(display.im_.get_array()).tolist() == [[667, 1]]
    assert (display.im_.get_extent()[1], ax.get_xlim()[1]) == (2004.5, 2003.5)
