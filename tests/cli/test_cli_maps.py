"""The train, predict and evaluate commands, and what all commands share."""

import csv
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import skaspf
from skaspf import DistanceMapRegressor, Protein
from skaspf.cli import app
from skaspf.datasets import sample_paths
from skaspf.io import PREDICTION_FORMATS, load_model, read_prediction, read_proteins, save_model, write_protein
from skaspf.metrics import contact_scores, guessing_precision, map_scores
from skaspf.model_selection import homology_groups, leave_one_out_predict
from skaspf.preprocessing import ProteinLoader
from skaspf.secondary import GORClassifier

SEQUENCE = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"
# Three unrelated chains, and two cytochromes c.
NAMES = ("1a7g_E", "1a8o_A", "1lcd_A", "1crj_A", "1yeb_A")


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def overall(result):
    """Return the row "all" of evaluate's table."""
    lines = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines() if line}
    return dict(zip(lines["set"], map(float, lines["all"]), strict=True))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("structures")
    for path in sample_paths():
        if path.name.startswith(NAMES):
            shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def model(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.joblib"
    run("train", folder, "-o", path, "-j", 1)
    return path


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_loads_nothing_heavy():
    code = "import sys, skaspf.cli; print(*{'numpy', 'sklearn', 'matplotlib', 'rich.console'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()
    assert all(command in run("--help").stdout for command in ("train", "predict", "evaluate"))
    assert skaspf.__version__ in run("--version").stdout


def test_train_takes_settings_and_survives_a_bad_file(folder):
    Path("bad.pdb").write_text("nothing here\n")
    settings = "--set", "n_neighbors=3", "--set", "properties=KYTJ820101,CHOC760102", "--set", "weights=distance"
    result = run("train", folder, "bad.pdb", folder, "-o", "new/model.joblib", *settings, status=1)
    assert "bad.pdb" in result.stderr
    trained = load_model("new/model.joblib")
    assert (trained.n_neighbors, trained.weights, trained.properties) == (3, "distance", ("KYTJ820101", "CHOC760102"))
    assert trained.library_ == read_proteins(folder)


def test_predict_writes_every_format(model):
    Path("in.fasta").write_text(f">query\n{SEQUENCE}\n")
    (row,) = rows(run("predict", "in.fasta", "-m", model, "--format", ",".join(PREDICTION_FORMATS), "--plot").stdout)
    expected = load_model(model).predict([SEQUENCE])[0]
    np.testing.assert_array_equal(np.load("predictions/query.npy"), expected)
    *predictions, picture = row["files"].split()
    assert [len(read_prediction(path)) for path in predictions] == [len(SEQUENCE)] * len(PREDICTION_FORMATS)
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_predict_takes_structures_folders_typed_sequences_and_pipelines(folder):
    save_model(make_pipeline(ProteinLoader(), DistanceMapRegressor()).fit(sorted(folder.iterdir())), "pipeline.joblib")
    listed = rows(run("predict", folder, SEQUENCE, SEQUENCE[:-1].lower(), "-m", "pipeline.joblib").stdout)
    assert [row["id"] for row in listed[:5]] == sorted(NAMES)
    assert [np.load(row["files"]).shape for row in listed[5:]] == [(33, 33), (32, 32)]


def test_bad_records_lose_nothing_else_and_names_stay_text(model):
    names = ["../../escape", "same", "SAME", "=cmd()", "[/bold]\x1b[2J"]
    good = "".join(f">{name}\n{SEQUENCE[k:]}\n" for k, name in enumerate(names))
    Path("in.fasta").write_text(f">dna\n{'ACGT' * 9}\n>[/huge]\n{'MKW' * 4000}\n>gap\nMK-TAY\n{good}")
    result = run("predict", "missing", "in.fasta", "-m", model, "-o", "a/b", status=1)
    assert all(text in result.stderr for text in ("missing", "DNA", "[/huge] has 12,000", "line 6", "4 inputs failed"))
    assert sorted(len(np.load(path)) for path in Path("a/b").iterdir()) == [29, 30, 31, 32, 33]
    assert len([path for path in Path().rglob("*") if path.is_file()]) == 6
    assert rows(result.stdout)[3]["id"] == "'=cmd()"
    assert "\x1b" not in result.output


def test_a_protein_that_the_model_fails_on_is_named(model, monkeypatch):
    def choosy(self, X, predict=DistanceMapRegressor.predict):
        if any(protein.id == "b" for protein in X):
            raise MemoryError
        return predict(self, X)

    monkeypatch.setattr(DistanceMapRegressor, "predict", choosy)
    Path("in.fasta").write_text("".join(f">{name}\n{SEQUENCE}\n" for name in "abc"))
    result = run("predict", "in.fasta", "-m", model, status=1)
    assert [row["id"] for row in rows(result.stdout)] == ["a", "c"]
    assert "b: out of memory" in result.stderr


def test_memory_does_not_grow_with_the_number_of_sequences(model, monkeypatch):
    monkeypatch.setattr("skaspf.core.samples._BATCH_CELLS", 1)
    monkeypatch.setattr(DistanceMapRegressor, "predict", lambda self, X: [np.ones((len(X[0]),) * 2, np.float32)])
    Path("in.fasta").write_text(f">query\n{SEQUENCE * 10}\n" * 60)
    run("predict", SEQUENCE, "-m", model)  # so that imports are not counted
    tracemalloc.start()
    run("predict", "in.fasta", "-m", model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 4 * 330**2  # a quarter of the maps


def test_a_true_structure_is_matched_by_alignment(model, folder, monkeypatch):
    drawn = []
    monkeypatch.setattr("skaspf.cli.predictions.save_picture", lambda prediction, truth, path: drawn.append(truth))
    protein = read_proteins(folder)[1]
    result = run("predict", "GSHHW" + protein.sequence, SEQUENCE, "-m", model, "--plot", "--truth", folder, status=1)
    np.testing.assert_array_equal(drawn[0].distance_map()[5:, 5:], protein.distance_map())
    assert drawn[1] is None
    assert "is not the protein that was predicted" in result.stderr


def test_evaluate_holds_relatives_out_by_default(folder):
    proteins = read_proteins(folder)
    maps = leave_one_out_predict(DistanceMapRegressor(), proteins, homology_groups(proteins))
    expected = map_scores(proteins, maps) | {"guessing": guessing_precision(proteins), "chains": 5}
    result = run("evaluate", folder, "-o", "scores.tsv")
    assert overall(result) == pytest.approx({name: expected[name] for name in overall(result)}, abs=6e-4)
    assert "4 groups" in result.stdout
    assert "L < 150" in result.stdout
    each = [float(row["recall"]) for row in rows(Path("scores.tsv").read_text())]
    assert each == pytest.approx(contact_scores(proteins, maps, average=None)["recall"], abs=1e-4)
    leaky = run("evaluate", folder, "--keep-relatives")
    assert "RELATIVES LEFT IN" in leaky.stdout
    assert overall(leaky)["precision"] > 3 * overall(result)["precision"]


def test_a_saved_model_is_never_tested_on_what_it_has_seen(folder, model, sample):
    cross_validated = overall(run("evaluate", folder))
    assert overall(run("evaluate", folder, "-m", model)) == pytest.approx(cross_validated, abs=0.02)
    assert "in 2 folds" in run("evaluate", folder, "--library", folder, "--folds", 2).stdout
    new = next(protein for protein in sample if protein.id == "2sdf_A")
    write_protein(Protein(new.id, new.sequence, new.coordinates), "new.cif")
    scores = overall(run("evaluate", "new.cif", "-m", model, "--cutoff", 10, "--min-separation", 3))
    expected = map_scores(new, load_model(model).predict([new]), cutoff=10, min_separation=3)
    assert (scores["mcc"], scores["mae"]) == pytest.approx((expected["mcc"], expected["mae"]), abs=2e-3)


def test_templates_work_with_the_same_commands(folder):
    run("train", folder, "--method", "templates", "-o", "templates.joblib")
    query = read_proteins(folder)[2].sequence
    (saved,) = rows(run("predict", query, "-m", "templates.joblib", "--format", "rr").stdout)
    probabilities = load_model("templates.joblib").predict_contacts([query])[0]
    np.testing.assert_allclose(
        np.triu(read_prediction(saved["files"]).contacts, 1), np.triu(probabilities, 1), atol=1e-5
    )
    (direct,) = rows(run("predict", query, "--method", "templates", "--library", folder).stdout)
    assert direct["confidence"] == saved["confidence"] != ""
    cross_validated = overall(run("evaluate", folder, "--method", "templates"))
    assert overall(run("evaluate", folder, "-m", "templates.joblib")) == cross_validated


def test_a_cluster_gives_the_same_results(folder, model):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:

        def run_there(*arguments):
            before = cluster.scheduler.n_tasks
            result = run(*arguments, "--scheduler", cluster.scheduler_address)
            assert cluster.scheduler.n_tasks > before
            return result

        for extra in ((), ("-m", model)):
            assert run_there("evaluate", folder, *extra).stdout == run("evaluate", folder, *extra).stdout
        run_there("predict", folder, "-m", model, "-o", "there")
    run("predict", folder, "-m", model, "-o", "here")
    for name in NAMES:
        assert Path(f"there/{name}.npy").read_bytes() == Path(f"here/{name}.npy").read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train FOLDER -o FOLDER", "give --output a file"),
        ("train FOLDER -o precious.pdb", "give --output a file"),
        ("train FOLDER -o damaged.joblib/model", "cannot be written"),
        ("train FOLDER -o m --set neighbours=3", "n_neighbors"),
        ("train FOLDER -o m --set properties=CHOC760109", "CHOC76010"),
        ("train nowhere -o m", "no such file"),
        ("predict SEQUENCE -m damaged.joblib", "damaged"),
        ("predict SEQUENCE -m states.joblib", "predicts no maps"),
        ("predict SEQUENCE -m MODEL --library FOLDER", "its own"),
        ("predict SEQUENCE -m MODEL --format png", "choose from rr"),
        ("predict SEQUENCE -m MODEL -o damaged.joblib", "give --output a folder"),
        ("predict SEQUENCE --method fragments", "--library"),
        ("predict structures", "no such file"),
        ("evaluate FOLDER -m MODEL -o MODEL", "give --output a file"),
        ("evaluate FOLDER/1crj_A.pdb.gz FOLDER/1yeb_A.pdb.gz", "are relatives"),
    ],
)
def test_a_mistake_gets_a_message_and_no_output(command, message, folder, model):
    Path("damaged.joblib").write_bytes(model.read_bytes()[:-99])
    save_model(GORClassifier(), "states.joblib")
    words = command.replace("SEQUENCE", SEQUENCE).split()
    result = run(*(word.replace("FOLDER", str(folder)).replace("MODEL", str(model)) for word in words), status=1)
    assert result.stderr.startswith("error: ")
    assert message in result.stderr
    assert not result.stdout
    assert len(list(Path().iterdir())) == 2


def test_a_report_compares_with_the_true_structure(folder):
    protein = read_proteins(folder)[0]
    options = "--method", "templates", "--library", folder, "--report"
    (row,) = rows(run("predict", protein.sequence, *options, "--truth", folder).stdout)
    assert protein.id in Path(row["files"].split()[1]).read_text(encoding="utf-8")


def test_the_default_model_is_the_pretrained_one_with_any_library(folder):
    pytest.importorskip("transformers")
    query, shipped = read_proteins(folder)[0].sequence[:40], skaspf.DistogramRegressor.pretrained(cache=False)
    (alone,) = rows(run("predict", query).stdout)
    np.testing.assert_allclose(np.load(alone["files"]), shipped.predict([query])[0], atol=1e-3)
    assert float(alone["confidence"]) == pytest.approx(shipped.predict_confidence([query])[0], abs=0.006)
    library = min(folder.iterdir())
    (helped,) = rows(run("predict", query, "--library", library, "--set", "cache=false").stdout)
    expected = shipped.fit(read_proteins(library)).predict([query])[0]
    np.testing.assert_allclose(np.load(helped["files"]), expected, atol=1e-3)
    assert "with no library" in run("evaluate", library, "--method", "distogram").stdout
