"""Training on the smallest ESM-2, and the parts that any backbone shares."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaspf import Distogram, DistogramRegressor, Protein
from skaspf.language.windows import nearest_window, windows
from skaspf.metrics import distance_mae
from skaspf.secondary import LanguageModelClassifier

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from skaspf.distogram._inference import stitch  # noqa: E402
from skaspf.distogram._space import distances_in_space  # noqa: E402
from skaspf.language import load_backbone  # noqa: E402
from skaspf.language.backbone import read  # noqa: E402
from skaspf.language.residues import Residues, read_residues  # noqa: E402
from skaspf.language.states import state_network  # noqa: E402

SMALL = "facebook/esm2_t6_8M_UR50D"


@pytest.fixture(scope="module")
def pieces(sample):
    return [Protein(p.id, p.sequence[8:40], p.coordinates[8:40]) for p in sample if len(p) > 45][:4]


def test_training_learns_the_maps_and_is_repeatable(pieces):
    def fit(epochs, *data):
        return DistogramRegressor(backbone=SMALL, max_epochs=epochs).fit(*data)

    brief, again, longer = fit(1, pieces), fit(1, pieces), fit(16, pieces)
    np.testing.assert_array_equal(brief.predict(pieces)[0], again.predict(pieces)[0])
    assert distance_mae(pieces, longer.predict(pieces)) < 0.7 * distance_mae(pieces, brief.predict(pieces))
    assert len(pickle.dumps(longer)) < 5e6  # the backbone alone has 30 MB


def test_training_takes_sequences_with_sparse_maps(pieces):
    maps = [np.where(p.distance_map() < 12, p.distance_map(), np.nan) for p in pieces]
    model = DistogramRegressor(backbone=SMALL, max_epochs=5).fit([p.sequence for p in pieces], maps)
    assert np.median(model.predict(pieces)[0]) < 12


@pytest.mark.parametrize("reduction", ["dssp", None])
def test_training_learns_the_states(pieces, reduction):
    model = LanguageModelClassifier(backbone=SMALL, reduction=reduction, max_epochs=15).fit(pieces)
    assert model.score(pieces) > 0.9
    assert model.predict_proba(pieces)[0].shape == (32, 3 if reduction else 8)


def test_training_leaves_the_callers_random_state(pieces):
    before = torch.get_rng_state()
    LanguageModelClassifier(backbone=SMALL, max_epochs=1).fit(pieces)
    assert torch.equal(before, torch.get_rng_state())


def test_chains_in_a_batch_do_not_see_each_other(pieces):
    backbone = load_backbone(SMALL, "cpu")
    network, chains = state_network(backbone.shape).eval(), [read_residues(backbone, p.sequence) for p in pieces]
    chains = [Residues(*(field.float() for field in chain)) for chain in chains]
    torch.testing.assert_close(network(chains), torch.cat([network([chain]) for chain in chains]), atol=1e-4, rtol=0)


@given(st.integers(1, 200), st.integers(2, 40))
def test_every_residue_lies_in_its_nearest_window(length, size):
    spans = windows(length, size)
    for position, k in enumerate(nearest_window(np.arange(length), spans)):
        assert spans[k].start <= position < spans[k].stop <= length


@given(st.integers(9, 40))
def test_stitching_keeps_near_pairs_and_marks_the_rest_as_far(length):
    separation = np.abs(np.subtract.outer(*[np.arange(length)] * 2))
    truth = np.eye(40, dtype=np.float32)[separation]
    stitched = stitch(length, lambda span: Distogram(truth[span, span], np.arange(41) - 0.5), Distogram.median, size=8)
    np.testing.assert_array_equal(stitched, stitched.T)
    np.testing.assert_allclose(stitched[separation <= 3], separation[separation <= 3])
    assert (stitched[separation > 3] >= 4).all()


def test_shipped_weights_refuse_another_backbone():
    with pytest.raises(ValueError, match="another backbone"):
        DistogramRegressor.pretrained(backbone=SMALL).predict(["MKTAYIAKQR"])


def test_a_missing_backbone_says_how_to_get_it(tmp_path):
    with pytest.raises(OSError, match="copy its folder"):
        DistogramRegressor.pretrained(backbone=str(tmp_path)).predict(["MKTAYIAKQR"])


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("skaspf.language.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install .*\[esm\]"):
        DistogramRegressor.pretrained()


def test_a_reading_holds_the_attention_that_transformers_computes(pieces, monkeypatch):
    from transformers import AutoTokenizer, EsmModel

    monkeypatch.setattr("skaspf.language.backbone._ATTENTION_AT_ONCE", 7 * 33**2)
    sequence = pieces[0].sequence[1:]
    tokens = AutoTokenizer.from_pretrained(SMALL)(sequence, return_tensors="pt")
    theirs = EsmModel.from_pretrained(SMALL, attn_implementation="eager")(**tokens, output_attentions=True)
    expected = (300 * torch.cat(theirs.attentions, 1)[0, :, 1:-1, 1:-1]).log1p()
    assert (read(load_backbone(SMALL, "cpu"), sequence).attention - expected).abs().mean() < 0.03


def test_space_repairs_the_distances_that_are_not_trusted(sample):
    truth = torch.tensor(sample[0].distance_map())
    wrong = torch.tensor(np.random.default_rng(0).random(truth.shape) < 0.2).triu(1)
    wrong = wrong | wrong.T
    fitted = distances_in_space(torch.where(wrong, 20, truth), torch.where(wrong, 10.0, 0.1))
    assert (fitted - truth)[wrong].abs().mean() < 0.5
