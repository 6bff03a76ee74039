"""Structures, models and names on their way out."""

import pickle
import shutil
import subprocess
from dataclasses import replace

import gemmi
import joblib
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skaspf import Protein
from skaspf.io import (
    OutputNames,
    ReadError,
    atomic_write,
    load_model,
    read_protein,
    save_model,
    table_text,
    write_protein,
)
from skaspf.preprocessing import ProteinLoader


@pytest.mark.parametrize("suffix", [".pdb", ".cif.gz"])
def test_structures_come_back_unchanged(sample, tmp_path, suffix):
    for protein in sample[::2]:
        write_protein(protein, tmp_path / f"x{suffix}")
        assert replace(read_protein(tmp_path / f"x{suffix}"), id=protein.id) == protein


@pytest.fixture(params=["pdb", "cif"])
def model_file(request, sample, tmp_path):
    path = tmp_path / f"x.{request.param}"
    write_protein(replace(sample[0], id="odd 'name'\n", confidence=np.linspace(0, 1, 70)), path)
    return path


def test_other_libraries_read_the_confidence(model_file):
    structure = (PDBParser if model_file.suffix == ".pdb" else MMCIFParser)().get_structure("x", model_file)
    by_biopython = [residue["CA"].bfactor for residue in structure[0]["A"]]
    by_gemmi = [residue["CA"][0].b_iso for residue in gemmi.read_structure(str(model_file))[0]["A"]]
    for found in (by_biopython, by_gemmi, 100 * read_protein(model_file).confidence):
        assert_allclose(found, np.linspace(0, 100, 70), atol=0.01)


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="needs mkdssp")
def test_mkdssp_reads_it(model_file):
    output = subprocess.run(["mkdssp", "--output-format=dssp", model_file], capture_output=True, text=True, check=True)
    states = [line[16] for line in output.stdout.partition("  #  RESIDUE")[2].splitlines()[1:]]
    assert len(states) == 70
    assert states.count("H") > 30


@pytest.mark.parametrize("numbers", [np.ones(70), np.arange(9990, 10060)])
def test_numbers_that_cannot_be_written_are_replaced(sample, tmp_path, numbers):
    write_protein(replace(sample[0], residue_numbers=numbers), tmp_path / "x.pdb")
    assert read_protein(tmp_path / "x.pdb").residue_numbers.tolist() == list(range(1, 71))


def test_what_cannot_be_written(sample, tmp_path):
    far = replace(sample[0], coordinates=sample[0].coordinates - 2000)
    for protein, name, message in [
        (Protein("a", "MK"), "x.pdb", "no coord"),
        (far, "x.pdb", "mmCIF"),
        (far, "x", "ext"),
    ]:
        with pytest.raises(ValueError, match=message):
            write_protein(protein, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "new" / "x.txt"
    with atomic_write(path) as file:
        file.write("old")
        assert not path.exists()
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a_2", "..", "../a", "/a", "NUL", "é" * 300]), max_size=12))
def test_names_stay_in_the_folder_and_apart(tmp_path_factory, ids):
    folder = tmp_path_factory.getbasetemp()
    names = OutputNames(folder)
    paths = [names(name, ".rr") for name in ids]
    assert len({path.name.casefold() for path in paths}) == len(ids)
    for path in paths:
        assert path.resolve().parent == folder
        assert len(path.name.encode()) < 200
        assert path.name[0] not in ".-"


def test_names_stay_text_in_tables():
    assert [table_text(name) for name in ("\t=cmd()", "a\tb\nc", "@x", "1abc")] == ["'=cmd()", "a b c", "'@x", "1abc"]


@pytest.mark.parametrize("name", ["model.joblib", "model.gz"])
def test_models_round_trip(tmp_path, name):
    save_model(ProteinLoader(chain="B"), tmp_path / name)
    assert load_model(tmp_path / name).chain == joblib.load(tmp_path / name).chain == "B"
    joblib.dump(ProteinLoader(chain="C"), tmp_path / name)
    assert load_model(tmp_path / name).chain == "C"


def test_any_damage_to_a_model_is_noticed(tmp_path):
    path = tmp_path / "model.joblib"
    save_model(ProteinLoader(), path)
    whole = path.read_bytes()
    flipped = [whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :] for k in range(20, len(whole), 9)]
    for content in [b"", b"text", whole[:-1], whole[:40], *flipped]:
        path.write_bytes(content)
        with pytest.raises(ReadError, match=r"model\.joblib: .*damaged"):
            load_model(path)


def test_models_from_a_newer_release(tmp_path, monkeypatch):
    path = tmp_path / "model.joblib"
    with monkeypatch.context() as patch:
        patch.setattr("skaspf.core.estimator.FORMAT", 99)
        save_model(ProteinLoader(), path)
    with pytest.raises(ReadError, match=r"format 99.*upgrade"):
        load_model(path)
    path.write_bytes(pickle.dumps(ProteinLoader()).replace(b"ProteinLoader", b"FutureLoaders"))
    with pytest.raises(ReadError, match=r"FutureLoaders.*upgrade"):
        load_model(path)
    joblib.dump([1], path)
    with pytest.raises(ReadError, match="not a model"):
        load_model(path)


def test_errors_cross_between_processes():
    assert str(pickle.loads(pickle.dumps(ReadError("a.pdb", "bad; mend it", 3)))) == "a.pdb, line 3: bad; mend it"
