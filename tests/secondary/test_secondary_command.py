import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from skaspf.cli.app import app
from skaspf.datasets import sample_paths
from skaspf.io import read_fasta, read_profiled_protein, read_protein, read_ss2, save_model
from skaspf.plotting import SecondaryStructureDisplay
from skaspf.secondary import ChouFasmanClassifier, GORClassifier, PHDClassifier, assign_states

SEQUENCE = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def run(*arguments, code=0):
    result = CliRunner().invoke(app, ["secondary", *map(str, arguments)])
    assert result.exit_code == code, result.output
    return result


def states(result):
    return result.stdout.splitlines()[1::2]


@pytest.fixture
def structure():
    return sample_paths()[0]


def test_assigns_a_structure(structure, tmp_path):
    protein = read_protein(structure)
    assert states(run(structure, "--reduction", "none", "-o", tmp_path)) == [assign_states(protein, None)]
    assert read_fasta(tmp_path / f"{protein.id}.states.fasta") == [(protein.id, assign_states(protein, None))]
    assert read_ss2(tmp_path / f"{protein.id}.ss2")[:2] == (protein.sequence, assign_states(protein).replace("?", "L"))


def test_predicts_sequences_and_keeps_going_after_a_bad_one(tmp_path):
    (tmp_path / "a.fasta").write_text(text := f">bad\nMK@T\n>../a\n{SEQUENCE}\n")
    result = run(tmp_path / "a.fasta", tmp_path / "missing.fasta", "-o", tmp_path, code=1)
    expected, probabilities = PHDClassifier.pretrained().predict_chain(SEQUENCE)
    assert states(result) == [expected]
    assert read_ss2(tmp_path / "a.ss2")[2] == pytest.approx(probabilities, abs=1e-3)
    assert (tmp_path / "a.fasta").read_text() == text
    assert "bad" in result.stderr
    assert "missing.fasta" in result.stderr


def test_an_alignment_or_a_database_gives_a_profile(tmp_path):
    path = tmp_path / "family.fasta"
    path.write_text(f">query\n{SEQUENCE}\n>other\n{SEQUENCE.replace('T', 'P')}\n")
    assert len(states(run(path))) == 2
    assert states(run(path, "--alignment")) == list(PHDClassifier.pretrained().predict(read_profiled_protein(path)))
    assert states(run(SEQUENCE, "--database", path)) != states(run(SEQUENCE))


def test_methods_models_and_libraries(structure, tmp_path):
    protein = read_protein(structure)
    assert states(run(SEQUENCE, "--method", "chou-fasman")) == list(ChouFasmanClassifier.pretrained().predict(SEQUENCE))
    assert set(states(run(SEQUENCE, "--method", "network", "--set", "threshold=1"))[0]) == {"L"}
    assert "Q3 100.0%" in run(structure, "--library", structure).stdout
    save_model(model := GORClassifier(reduction="jpred").fit(protein), tmp_path / "gor.joblib")
    result = run(structure, "-m", tmp_path / "gor.joblib", "-o", tmp_path, "--format", "png")
    assert f"jpred reduction, Q3 {model.score(protein):.1%}" in result.stdout
    assert (tmp_path / f"{protein.id}.states.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--method", "neighbors"], "--library"),
        (["--reduction", "jpred"], "--library"),
        (["--reduction", "none"], "language-model"),
        (["--format", "ss2"], "--output"),
    ],
)
def test_impossible_options_name_the_remedy(options, remedy):
    assert remedy in run(SEQUENCE, *options, code=1).stderr


def test_display_shows_both_tracks_and_the_confidence(sample):
    model, ax = GORClassifier.pretrained(), Figure().subplots()
    display = SecondaryStructureDisplay.from_estimator(model, sample[0], name="$x^$", ax=ax)
    ax.figure.draw_without_rendering()
    assert display.confidence_ == pytest.approx(model.predict_proba(sample[0])[0].max(axis=1))
    assert {"observed", "predicted"} <= {label.get_text() for label in ax.get_yticklabels()}
    assert ax.get_title().startswith(f"$x^$: Q3 {model.score(sample[0]):.0%}")
    with pytest.raises(ValueError, match="one length"):
        SecondaryStructureDisplay("HHH", "HH")
