"""Commands neither leak what a saved model has seen, nor lose a user's files, nor misread a prediction."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

from skaspf import DistanceMapRefiner, DistogramRegressor, Protein, TemplateRegressor
from skaspf.cli import app
from skaspf.io import save_model, write_fasta, write_protein
from skaspf.preprocessing import ProteinLoader


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def mcc(result):
    lines = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines() if line}
    return float(lines["all"][lines["set"].index("mcc")])


@pytest.fixture
def chains(sample, tmp_path, monkeypatch):
    """Three unrelated chains, which are also the files library/c0.pdb and so on."""
    monkeypatch.chdir(tmp_path)
    chains = [Protein(f"c{k}", p.sequence[:50], p.coordinates[:50]) for k, p in enumerate(sample[:3])]
    for chain in chains:
        write_protein(chain, f"library/{chain.id}.pdb")
    write_fasta(chains[0], "c0.fasta")
    return chains


WRAPPED = {
    "fitted inside": lambda X: DistanceMapRefiner(TemplateRegressor().fit(X), n_starts=1),
    "pipeline": lambda X: DistanceMapRefiner(make_pipeline(ProteinLoader(), TemplateRegressor()), n_starts=1).fit(X),
    "frozen": lambda X: DistanceMapRefiner(FrozenEstimator(TemplateRegressor().fit(X)), n_starts=1).fit(X),
    "search": lambda X: DistanceMapRefiner(GridSearchCV(TemplateRegressor(), {}, cv=2), n_starts=1).fit(X),
}


@pytest.mark.parametrize("kind", WRAPPED)
def test_the_library_of_a_wrapped_model_is_held_out_and_can_be_threaded(chains, kind):
    save_model(WRAPPED[kind](chains), "model.joblib")
    assert mcc(run("evaluate", "library/c0.pdb", "-m", "model.joblib")) < 0.4
    assert "1. c0" in run("thread", "c0.fasta", "-m", "model.joblib").stdout


def test_a_trained_network_is_not_tested_on_its_training_chains(chains):
    pytest.importorskip("transformers")
    save_model(DistogramRegressor(backbone="facebook/esm2_t6_8M_UR50D", max_epochs=1).fit(chains), "model.joblib")
    assert "one group held out" in run("evaluate", "library/c0.pdb", "-m", "model.joblib").stdout


def test_an_unfitted_model_is_blamed(chains):
    save_model(TemplateRegressor(), "model.joblib")
    assert "before it was fitted" in run("predict", "c0.fasta", "-m", "model.joblib", status=1).stderr


@pytest.mark.parametrize("format", ["pdb", "cif"])
def test_fold_replaces_only_its_own_models_and_never_learns_from_them(chains, format):
    fold = "fold", "c0.fasta", "--method", "templates", "--starts", 1, "--format", format, "--library"
    write_protein(chains[0], known := Path(f"known/c0.{format}"))
    before = known.read_bytes()
    assert "did not build" in run(*fold, "known", "-o", "known", status=1).stderr
    assert known.read_bytes() == before

    Path("library/c0.pdb").unlink()
    first, again = (run(*fold, "library", "-o", "library/models") for _ in range(2))
    assert first.stdout == again.stdout
    assert "Passing over" in again.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate library -o c0.fasta", "of another kind"),
        ("evaluate library -o model.joblib", "of another kind"),
        ("fold c0.fasta -o model.pdb", "named like one"),
        ("predict c0.fasta -o map.npy", "named like one"),
        ("predict c0.fasta --top 5", "list pairs"),
        ("thread c0.fasta --library library --models 2", "--output"),
        ("secondary c0.fasta --plot", "--output"),
    ],
)
def test_an_option_that_would_do_harm_or_nothing_is_refused(chains, command, message):
    before = sorted(Path().rglob("*"))
    assert message in run(*command.split(), status=1).stderr
    assert sorted(Path().rglob("*")) == before


def test_states_that_were_written_are_not_read_as_sequences(chains):
    run("secondary", "c0.fasta", "-o", "out", "--format", "ss2,fasta")
    shutil.copy("c0.fasta", "out")
    assert run("secondary", "out").stdout.count(">") == 1
    assert "holds secondary structure" in run("secondary", "out/c0.states.fasta", status=1).stderr


def test_a_score_from_the_library_is_flagged(chains):
    assert "nothing is held out" in run("secondary", "library/c0.pdb", "--library", "library").stderr


def test_a_threader_is_set_through_its_regressor(chains):
    arguments = "predict", "c0.fasta", "--method", "templates", "--library", "library", "--set"
    assert "gap_open >= gap_extend" in run(*arguments, "threader__gap_open=0.01", status=1).stderr


def test_score_tells_percentages_and_refuses_what_is_ambiguous(chains):
    def score(path, status=0):
        return run("score", path, "library/c0.pdb", "--json", status=status)

    distances = chains[0].distance_map()
    np.save("percent.npy", np.triu(5 + 90 / (1 + (distances / 8) ** 6), 4))
    scores = json.loads(score("percent.npy").stdout)
    assert (scores["read_as"], scores["top"][0]["precision"]) == ("contact scores", 1)
    np.save("nm.npy", distances / 10)
    assert "nanometres" in score("nm.npy", 1).stderr
    Path("list.txt").write_text("".join(f"{i + 1} 50 {distances[i, 49]:.1f}\n" for i in range(40)))
    assert "distances or scores" in score("list.txt", 1).stderr
    assert json.loads(score("library/c0.pdb").stdout)["tm_score"] == pytest.approx(1)
    write_protein(Protein("half", chains[0].sequence[:25], chains[0].coordinates[:25]), "half.pdb")
    assert json.loads(score("half.pdb").stdout)["tm_score"] == pytest.approx(0.5)


def test_threaded_models_are_no_evidence_but_other_programs_models_are(chains):
    Path("library/c0.pdb").unlink()
    first, again = (run("thread", "c0.fasta", "--library", "library", "-o", "library/hits") for _ in range(2))
    assert first.stdout == again.stdout
    write_protein(replace(chains[0], confidence=np.full(50, 0.9)), "library/predicted.pdb")
    assert "1. predicted" in run("thread", "c0.fasta", "--library", "library").stdout
