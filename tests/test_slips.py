"""What users easily get wrong either works as they meant, or is refused with the cause."""

from pathlib import Path

import numpy as np
import pytest

from skaspf import TemplateRegressor
from skaspf.datasets import sample_paths
from skaspf.fragments import list_properties
from skaspf.geometry import build_model, tm_score
from skaspf.io import read_fasta, read_proteins, read_sequences, write_fasta, write_prediction, write_protein
from skaspf.metrics import top_contact_precision
from skaspf.model_selection import homology_groups, leave_one_out_predict, rank_properties
from skaspf.preprocessing import ProteinLoader
from skaspf.secondary import GORClassifier

SEQUENCE = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(sample):
    return TemplateRegressor().fit(sample[:3])


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda model, X: read_proteins(*sample_paths()[:2]), "copies must be True or False"),
        (lambda model, X: Path("structures").mkdir() or homology_groups("structures"), "looks like a path"),
        (lambda model, X: model.predict("Met Lys Thr Ala"), "three-letter"),
        (lambda model, X: model.predict(X, exclude=[0]), "not their positions"),
        (lambda model, X: model.predict(X, exclude=[X[0].id.swapcase()]), "to leave out '1a8o_A'"),
        (lambda model, X: model.predict(X, exclude=["1a8o"]), "to leave out '1a8o_A'"),
        (lambda model, X: model.predict(X, exclude=["structures/1a8o.pdb.gz"]), "to leave out '1a8o_A'"),
        (lambda model, X: top_contact_precision(X[0], 90 * (X[0].distance_map() < 8)), "kind='score'"),
        (lambda model, X: build_model(model.predict(SEQUENCE), SEQUENCE), "take one of"),
        (lambda model, X: write_prediction(X[0].distance_map(), "x.rr"), "takes a Prediction"),
        (lambda model, X: write_protein(X, "x.pdb"), "must be a Protein"),
        (lambda model, X: tm_score(X[0], "x.pdb"), "read_protein"),
        (lambda model, X: leave_one_out_predict(model, X, [x.distance_map() for x in X]), "one label"),
        (lambda model, X: GORClassifier().predict(X), r"GORClassifier.pretrained\(\)"),
    ],
)
def test_a_slip_is_named(model, sample, slip, message):
    with pytest.raises((ValueError, TypeError), match=message):
        slip(model, sample[:3])


def test_an_id_that_excludes_nothing_gives_a_warning(model, sample):
    with pytest.warns(UserWarning, match="'1a8o_B' cannot be excluded"):
        model.predict(sample[0], exclude=["1a8o_B"])


def test_a_pir_title_is_no_sequence():
    Path("q.pir").write_text(f">P1;toxin\nalpha toxin\n{SEQUENCE}*\n")
    assert read_sequences("q.pir")[0].sequence == SEQUENCE
    Path("q.pir").write_text(f">P1;toxin\n{2 * SEQUENCE}\n{SEQUENCE}*\n")
    assert read_sequences("q.pir")[0].sequence == 3 * SEQUENCE


def test_equally_long_lines_without_a_header_are_ambiguous():
    Path("q.txt").write_text(f"{SEQUENCE}\n{SEQUENCE}\n")
    with pytest.raises(ValueError, match="one sequence or several"):
        read_sequences("q.txt")


def test_fasta_is_written_from_strings_and_dicts():
    write_fasta([SEQUENCE], "a.fasta")
    write_fasta({"sequence_1": SEQUENCE}, "b.fasta")
    assert read_fasta("a.fasta") == read_fasta("b.fasta") == [("sequence_1", SEQUENCE)]


def test_a_lone_path_and_chain_are_one_sample(sample):
    assert ProteinLoader().transform((str(sample_paths()[0]), "A")).tolist() == [sample[0]]


def test_a_few_high_scores_are_still_scores(sample):
    scores = np.where(sample[0].distance_map() < 8, 9, 0.1)
    assert top_contact_precision(sample[0], scores, k=5) == 1


def test_listed_and_ranked_properties_are_properties(sample):
    ranking = rank_properties(sample[:3], list_properties("hydropathy index"))
    assert ranking == rank_properties(sample[:3], ranking) == rank_properties(sample[:3], ["kytj820101"])


def test_leave_one_out_gives_any_output_in_order(sample):
    confidence = leave_one_out_predict(TemplateRegressor(), sample[:3], [1, 0, 1], method="predict_confidence")
    assert confidence[1] == TemplateRegressor().fit(sample[:3:2]).predict_confidence(sample[1])[0]
