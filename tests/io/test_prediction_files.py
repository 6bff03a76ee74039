"""Predictions in and out, and the score command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

from skaspf import Distogram, Protein
from skaspf.cli import app
from skaspf.io import (
    PREDICTION_FORMATS,
    Prediction,
    ReadError,
    read_prediction,
    write_fasta,
    write_prediction,
    write_protein,
)


@pytest.fixture(scope="module")
def protein(sample):
    return sample[0]


@pytest.fixture(scope="module")
def prediction(protein):
    edges = np.arange(2, 23.0, 0.5)
    weights = np.exp(-np.square(protein.distance_map().clip(2, 22)[..., None] - edges[:-1]))
    distogram = Distogram(weights / weights.sum(axis=2, keepdims=True), edges)
    return Prediction(id="my protein", sequence=protein.sequence, distances=protein.distance_map(), distogram=distogram)


def read_text(tmp_path, text, sequence=None):
    (tmp_path / "x.txt").write_text(text)
    return read_prediction(tmp_path / "x.txt", sequence)


def score(*arguments):
    result = CliRunner().invoke(app, ["score", *map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout[result.stdout.index("{") :])
    return report | {(row["range"], row["top"]): (row["true"], row["pairs"]) for row in report["top"]}


@pytest.mark.parametrize("suffix", [*PREDICTION_FORMATS.values(), ".rr.gz"])
def test_round_trip(prediction, tmp_path, suffix):
    path, format = tmp_path / f"x{suffix}", suffix.split(".")[1]
    write_prediction(prediction, path)
    found, pairs = read_prediction(path), ~np.eye(len(prediction), dtype=bool)
    assert found.sequence == (prediction.sequence if format in ("rr", "rr2", "npz") else None)
    if format != "npy":
        assert_allclose(found.contact_scores()[pairs], prediction.contact_scores()[pairs], atol=2e-4)
    if format in ("npz", "npy", "tsv"):
        assert_allclose(found.distances, prediction.distances, atol=1e-3)
    if format in ("rr2", "npz"):
        assert_allclose(found.distogram.contacts(14)[pairs], prediction.distogram.contacts(14)[pairs], atol=1e-3)


def test_the_bins_are_those_of_trrosetta_and_casp(tmp_path):
    prediction = Prediction(distances=[[0, 2.2, 30], [2.2, 0, 7.9], [30, 7.9, 0]])
    write_prediction(prediction, tmp_path / "x.npz")
    assert np.load(tmp_path / "x.npz")["dist"].argmax(axis=2)[[0, 0, 1], [1, 2, 2]].tolist() == [1, 0, 12]
    write_prediction(prediction, tmp_path / "x.rr2")
    rows = np.loadtxt(tmp_path / "x.rr2", comments=list("PTRME"))
    assert rows[:, :3].tolist() == [[1, 2, 1], [2, 3, 1], [1, 3, 0]]
    assert rows[:, 3:].argmax(axis=1).tolist() == [0, 2, 9]


def test_rr_holds_the_best_pairs_first_between_0_and_1(tmp_path):
    write_prediction(Prediction(contacts=[[0, -2, 30], [-2, 0, 6], [30, 6, 0]]), tmp_path / "x.rr", top=2)
    assert (tmp_path / "x.rr").read_text().splitlines()[-3:] == ["1 3 0 8 1.000000", "2 3 0 8 0.200000", "END"]


@pytest.mark.parametrize(
    "text",
    [
        "PFRMAT RR\nTARGET T1\nAUTHOR me\nMETHOD\nMODEL 1\nMK\nEND\n1 5 0 8 0.9\n2 4 0 8 .2\nEND\nMODEL 2\n1 2 0 8 1\n",
        "MKEND\n   2    4  0  8 0.2\n   5    1  0.0  8.0 0.9\n",
        "PFRMAT RR\nRMODE 1\n1 5 0.9\n2 4 0.2\nENDMDL\nEND",
        "\ti\tj\tcontact\n3\t1\t5\t0.9\n1\t2\t4\t0.2\n",
        "i,j,d1,d2,p\n1,5,0,8,0.9\n2,4,0,8,0.2\n",
        '"contact"\t"note"\t"j"\t"i"\n0,9\tsure one\t5\t1\n0,2\t\t4\t2\n',
    ],
)
def test_lists_as_programs_write_them(tmp_path, text):
    contacts = read_text(tmp_path, text, "MKEND").contacts
    assert_allclose(contacts[[0, 4, 1, 3], [4, 0, 3, 1]], [0.9, 0.9, 0.2, 0.2])
    assert np.isfinite(contacts).sum() == 4


def test_rr_bounds_are_distances(tmp_path):
    found = read_text(tmp_path, "1 3 7 9 1.0\n1 2 4.5 5.5 1.0\n")
    assert found.contacts is None
    assert found.distances[0].tolist() == [0, 5, 8]


def test_a_matrix_is_scores_or_distances(protein, tmp_path):
    assert read_text(tmp_path, "0 1 2\n1 0 1\n2 1 0\n#>META> {}").contacts[0, 2] == 2
    np.save(tmp_path / "x.npy", np.triu(protein.distance_map())[None])
    assert_array_equal(read_prediction(tmp_path / "x.npy").distances, protein.distance_map())
    np.savez(tmp_path / "x.npz", protein.distance_map() < 8)
    assert_array_equal(read_prediction(tmp_path / "x.npz").contacts, protein.distance_map() < 8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("PFRMAT RR\nEND\n", "no pairs"),
        ("1 5 0 8 0.9\n\n2 4 0 8\n3 9 0 8 1\n", "line 3: expected"),
        ("1 5 0 8 0.9\n0 4 0 8 0.1\n", "line 2: .*count from 1"),
        ("MKT\n1 5 0 8 0.9\n", "line 2: .*has 3 residues"),
        ("1 5000000 0 8 0.9\n", "the limit is 10,000"),
        ("0 1 2 3\n1 0 1 2\n", "not L × L"),
        ("<html>\n", "line 1: '<html>'"),
    ],
)
def test_bad_text(tmp_path, text, message):
    with pytest.raises(ReadError, match=message):
        read_text(tmp_path, text)


def test_bad_arrays(prediction, tmp_path):
    with (tmp_path / "huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    np.savez(tmp_path / "other.npz", a=np.eye(3), b=np.eye(3))
    write_prediction(prediction, tmp_path / "cut.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:999])
    for name, message in {
        "huge.npy": "limit",
        "pickled.npy": "object",
        "other.npz": "'dist'",
        "cut.npz": "whole",
    }.items():
        with pytest.raises(ReadError, match=f"{name}.*{message}"):
            read_prediction(tmp_path / name)


def test_matching_goes_by_sequence(protein, sample):
    sequence = f"GSHMSS{protein.sequence}LEHHHHHH"
    prediction = Prediction(sequence=sequence, contacts=np.zeros((len(sequence),) * 2))
    kept = np.r_[2:20, 30:33, 45:70]  # with breaks whose lengths were guessed wrongly
    coordinates = np.insert(protein.coordinates[kept], [18, 21], np.nan, axis=0)
    structure = Protein("x", "X".join(protein.sequence[a:b] for a, b in [(2, 20), (30, 33), (45, 70)]), coordinates)
    matched = prediction.match(structure)
    assert np.flatnonzero(matched.observed).tolist() == (kept + 6).tolist()
    assert_array_equal(matched.cb[kept + 6], protein.cb[kept])
    for other in sample[1:]:
        with pytest.raises(ValueError, match="not the protein"):
            prediction.match(other)
    with pytest.raises(ValueError, match="names no sequence"):
        replace(prediction, sequence=None).match(protein)


def test_score_command(protein, tmp_path):
    write_protein(Protein("x", protein.sequence[3:], protein.coordinates[3:]), tmp_path / "true.cif")
    write_prediction(Prediction(distances=protein.distance_map() + 0.75), tmp_path / "x.npy")
    files = tmp_path / "x.npy", tmp_path / "true.cif"
    refused = CliRunner().invoke(app, ["score", *map(str, files)])
    assert (refused.exit_code, "--sequence" in refused.output) == (1, True)
    report = score(*files, "--sequence", protein.sequence)
    assert (report["matched"], report["lddt"], report["mae"]) == (67, 0.75, pytest.approx(0.75, abs=1e-3))
    write_fasta(protein, tmp_path / "x.fasta")
    assert score(*files) == report
    assert "true contacts" in CliRunner().invoke(app, ["score", *map(str, files)]).output
    assert score(tmp_path / "true.cif", tmp_path / "true.cif")["lddt"] == 1


def test_a_short_list_earns_nothing_by_chance(protein, tmp_path):
    write_protein(protein, tmp_path / "true.pdb")
    (tmp_path / "x.rr").write_text(f"{protein.sequence}\n1 2 0 8 0.9\n")
    assert score(tmp_path / "x.rr", tmp_path / "true.pdb")["long", "L"] == (0, 70)


@pytest.mark.parametrize(("name", "true"), [("toxd.mat.gz", 22), ("toxd.psicov.gz", 20)])
def test_toxd(shared_data, name, true):
    assert score(shared_data / "awkward" / name, shared_data / "awkward/toxd.pdb.gz")["long", "L"] == (true, 59)


@pytest.mark.parametrize(("format", "their_name"), [("rr", "casprr"), ("rr2", "caspmode2"), ("psicov", "psicov")])
def test_conkit_reads_our_lists(prediction, tmp_path, format, their_name):
    conkit_io = pytest.importorskip("conkit.io")
    write_prediction(prediction, tmp_path / "x", format)
    contacts = conkit_io.read(str(tmp_path / "x"), their_name).top_map
    assert len(contacts) == 70 * 69 // 2
    for contact in contacts:
        expected = prediction.contact_scores()[contact.res1_seq - 1, contact.res2_seq - 1]
        assert contact.raw_score == pytest.approx(expected, abs=2e-4)
