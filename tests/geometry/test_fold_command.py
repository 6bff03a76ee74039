import numpy as np
import pytest
from typer.testing import CliRunner

from skaspf import DistanceMapRegressor
from skaspf.cli import app
from skaspf.geometry import ca_rmsd
from skaspf.io import Prediction, read_protein, save_model, write_prediction


def fold(*arguments):
    return CliRunner().invoke(app, ["fold", *map(str, arguments)])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("format", ["pdb", "cif"])
def test_every_good_record_gets_its_own_model(sample, tmp_path, format):
    save_model(DistanceMapRegressor().fit(sample[:4]), "saved.joblib")
    (tmp_path / "in.fasta").write_text(">../x\nMKTAYIAKQRQISF\n>dna\nACGTACGTACGTACGT\n>x\nGSHMWELKKV\n")
    result = fold("in.fasta", "-m", "saved.joblib", "--format", format, "--starts", 1)
    assert result.exit_code == 1
    assert "DNA" in result.stderr
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header == ["id", "length", "confidence", "files"]
    assert sorted(path.name for path in (tmp_path / "models").iterdir()) == [f"x.{format}", f"x_2.{format}"]
    models = [read_protein(row[3]) for row in rows]
    assert [model.sequence for model in models] == ["MKTAYIAKQRQISF", "GSHMWELKKV"]
    assert models[0].confidence.mean() == pytest.approx(float(rows[0][2]), abs=0.01)


@pytest.mark.parametrize("format", ["npy", "npz", "rr2"])
def test_another_programs_distances_are_folded(sample, format):
    protein, path = sample[0], f"theirs.{format}"
    write_prediction(Prediction(sequence=protein.sequence, distances=protein.distance_map()), path, format)
    result = fold(protein.sequence, "--prediction", path)
    assert result.exit_code == 0, result.output
    assert ca_rmsd(read_protein(result.stdout.split()[-1]), protein) < 1


def test_contacts_alone_are_refused():
    write_prediction(Prediction(contacts=np.full((12, 12), 0.5)), "theirs.mat", "ccmpred")
    result = fold("MKTAYIAKQRQI", "--prediction", "theirs.mat")
    assert result.exit_code == 1
    assert "only contacts" in result.stderr
