import csv

import numpy as np
import pytest
from typer.testing import CliRunner

from skaspf import TemplateRegressor
from skaspf.cli import app
from skaspf.datasets import sample_paths
from skaspf.io import read_protein, save_model


def thread(*arguments):
    return CliRunner().invoke(app, ["thread", *map(str, arguments)])


@pytest.fixture(scope="module")
def library():
    return [word for path in sample_paths()[:4] for word in ("--library", path)]


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_prints_hits_and_writes_models_past_a_bad_record(tmp_path, library, suffix):
    template = read_protein(sample_paths()[0])
    fasta = tmp_path / "queries.fasta"
    fasta.write_text(f">dna\nACGTTGCAACGTAGCT\n>../[bold]q\n{template.sequence}\n>../[bold]q\n{template.sequence}\n")
    result = thread(fasta, *library, "-o", tmp_path / "out", "--format", suffix, "--hits", 2, "-j", 2)
    assert result.exit_code == 1
    assert "DNA" in result.output
    assert "../[bold]q" in result.output
    assert f" {template.sequence[:30]}" in result.output
    tables, models = (sorted((tmp_path / "out").glob(f"*.{ending}")) for ending in ("tsv", suffix))
    assert len(tables) == len(models) == 2
    rows = list(csv.DictReader(tables[0].read_text().splitlines(), delimiter="\t"))
    assert (len(rows), rows[0]["template"], rows[0]["identity"]) == (2, template.id, "1.000")
    np.testing.assert_allclose(read_protein(models[0]).coordinates, template.coordinates, atol=0.002)


def test_says_when_nothing_is_significant_or_proven(library):
    result = thread("MKTAYIAKQRQISFVKSHFSRQ" * 4, *library, "--method", "tree", "--set", "budget=10")
    assert result.exit_code == 0
    assert "No hit is significant" in result.output
    assert "Not proven optimal" in result.output


def test_takes_a_saved_model(tmp_path, sample):
    save_model(TemplateRegressor().fit(sample[:3]), tmp_path / "model.joblib")
    assert f"1. {sample[1].id}" in thread(sample[1].sequence, "-m", tmp_path / "model.joblib").output


def test_needs_a_library():
    result = thread("MKTAYIAKQRQISFVK")
    assert result.exit_code == 1
    assert "--library" in result.output
