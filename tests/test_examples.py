import runpy
import sys
from pathlib import Path

import pytest

from skaspf import Protein
from skaspf.datasets import sample_paths
from skaspf.io import write_protein

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run_example(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(EXAMPLES / name, run_name="__main__")
        return capsys.readouterr().out

    return run_example


def rows(output, protocol):
    """Return n, recall and precision of each of a protocol's rows."""
    lines = (line.split() for line in output.splitlines() if line.lstrip().startswith(f"{protocol} "))
    return [tuple(map(float, words[2:5])) for words in lines]


def test_paper_table_on_stand_ins(run, sample, tmp_path):
    for entry, protein in zip(["1c5e", "1hgz", "1a6c", "9xyz"], sample, strict=False):
        write_protein(Protein(entry, protein.sequence, protein.coordinates), tmp_path / f"{entry}.pdb")
    output = run("paper_table.py", tmp_path)
    assert "3 of the paper's 63 entries" in output and "0.77" in output
    assert [row[0] for row in rows(output, "entry out")] == [3, 2, 1]


def test_paper_table_on_the_capsids(run, shared_data):
    output = run("paper_table.py", shared_data / "capsids")
    assert rows(output, "entry out")[0] == pytest.approx((34, 0.023, 0.020), abs=0.005)
    assert rows(output, "chain out")[0] == pytest.approx((104, 0.676, 0.651), abs=0.03)


def test_search_properties(run):
    output = run("search_properties.py", *sample_paths()[:2])
    assert output.count("±") == 8 and "nan" not in output and "best:" in output


def test_save_pipeline(run, tmp_path):
    output = run("save_pipeline.py")
    assert "the same after reloading: True" in output and (tmp_path / "pipeline.joblib").exists()


def test_quickstart(run, tmp_path):
    paper, templates = (float(line.split()[0]) for line in run("quickstart.py").splitlines()[1:3])
    assert paper < 0.2 < 0.5 < templates
    assert (tmp_path / "quickstart.png").exists() and len(list(tmp_path.glob("quickstart_*.npy"))) == 2


def test_secondary_structure(run):
    rows = [line.split() for line in run("secondary_structure.py", *sample_paths()[:7]).splitlines()[3:8]]
    assert [len(row) for row in rows] == [5, 5, 3, 5, 5] and float(rows[-1][3]) > 60
