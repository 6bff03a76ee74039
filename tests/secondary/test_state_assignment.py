import gzip
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skaspf import Protein
from skaspf.core.atoms import CA, O
from skaspf.io import read_protein, write_protein
from skaspf.metrics import q3_score
from skaspf.secondary import GORClassifier, assign_dssp, assign_states, reduce_states


def moved(protein, coordinates):
    return Protein(protein.id, protein.sequence, coordinates)


def trace(protein):
    return moved(protein, np.where(np.arange(5)[:, None] == CA, protein.coordinates, np.nan))


def dssp_column(text):
    rows = text.split("  #  RESIDUE")[1].splitlines()[1:]
    return "".join(row[16] for row in rows if row[13] != "!").replace(" ", "-")


@pytest.fixture(scope="module")
def sound(sample):
    return [protein for protein in sample if assign_dssp(protein).count("?") <= (~protein.observed).sum()]


@pytest.fixture(scope="module")
def helix(sound):
    """Twelve residues from within a real α-helix."""
    protein = next(protein for protein in sound if "H" * 14 in assign_dssp(protein))
    start = assign_dssp(protein).index("H" * 14) + 1
    return Protein("helix", "A" * 12, protein.coordinates[start : start + 12])


def test_agrees_with_the_original_program(shared_data):
    expected, found = [], []
    for path in sorted((shared_data / "dssp50").glob("*.pdb.gz")):
        expected.append(dssp_column(gzip.decompress(path.with_name(path.name[:5] + ".dssp.gz").read_bytes()).decode()))
        found.append(assign_dssp(read_protein(path)).replace("?", ""))
    assert len(found) == 50
    assert q3_score(expected, found, reduction=None) > 0.999


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="needs mkdssp")
def test_agrees_with_mkdssp(sound, tmp_path):
    for protein in sound[:3]:
        write_protein(protein, tmp_path / "chain.pdb")
        command = ["mkdssp", "--output-format", "dssp", tmp_path / "chain.pdb"]
        expected = dssp_column(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        found = assign_dssp(protein, prefer_pi_helices=True).replace("?", "")
        assert found == expected.replace("P", "-")


def test_helix_needs_amide_hydrogens(helix):
    assert assign_dssp(helix) == "-HHHHHHHHHH-"
    assert set(assign_dssp(Protein("proline", "P" * 12, helix.coordinates))) <= set("S-")


def test_nothing_runs_through_a_chain_break(helix):
    twice = Protein("two", "A" * 24, np.concatenate([helix.coordinates, helix.coordinates + 50]))
    assert assign_dssp(twice) == 2 * assign_dssp(helix)


@pytest.mark.parametrize("atoms", [O, slice(None)])
def test_an_incomplete_residue_is_unseen_and_breaks_the_chain(helix, atoms):
    coordinates = helix.coordinates.copy()
    coordinates[7, atoms] = np.nan
    states = assign_dssp(moved(helix, coordinates))
    assert states[:9] == "-HHHHH-?-"


@pytest.mark.parametrize("length", range(1, 6))
def test_very_short_chains(helix, length):
    piece = Protein("piece", "A" * length, helix.coordinates[:length])
    assert len(assign_dssp(piece)) == len(assign_states(piece)) == len(assign_states(trace(piece))) == length


@given(st.integers(0, 1000))
def test_states_do_not_depend_on_the_frame(sound, seed):
    protein = sound[seed % len(sound)]
    turned = moved(protein, protein.coordinates @ Rotation.random(random_state=seed).as_matrix() + 10)
    assert assign_dssp(turned) == assign_dssp(protein)


def test_a_sequence_has_nothing_to_assign():
    with pytest.raises(ValueError, match="no structure"):
        assign_dssp(Protein("lone", "MKTAYIAK"))
    with pytest.raises(TypeError, match="read_protein"):
        assign_dssp("1abc.pdb")
    unseen = Protein("unseen", "MKT", np.full((3, 5, 3), np.nan))
    assert assign_dssp(unseen) == assign_states(unseen) == "???"
    with pytest.raises(ValueError, match="no residue has a known state"):
        GORClassifier().fit([unseen])


def test_sound_backbones_keep_their_dssp_states(sound):
    same = [assign_states(protein, None) == assign_dssp(protein) for protein in sound]
    assert np.mean(same) > 0.9


def test_traces_get_nearly_the_states_of_their_backbones(sound):
    traces = [trace(protein) for protein in sound]
    assert set(assign_dssp(traces[0])) == {"?"}
    assert q3_score(map(assign_dssp, sound), GORClassifier().observed_states(traces)) > 0.9


def test_poor_hydrogen_bonds_are_not_believed(sound):
    random, spoilt = np.random.default_rng(0), []
    for protein in sound:
        coordinates = protein.coordinates.copy()
        coordinates[:, O] += random.normal(0, 1.5, (len(protein), 3))
        spoilt.append(moved(protein, coordinates))
    truth = [assign_dssp(protein) for protein in sound]
    assert q3_score(truth, map(assign_dssp, spoilt)) < 0.7
    assert q3_score(truth, GORClassifier().observed_states(spoilt)) > 0.9


@pytest.mark.parametrize(
    ("reduction", "expected"),
    [("dssp", "HHLEELLLLL?"), ("stride", "HHLELELLLL?"), ("define", "HHLELLLLLL?"), ("jpred", "HLLEELLLLL?")],
)
def test_reductions(reduction, expected):
    assert reduce_states("HGIEBbTS-C?", reduction) == expected
    assert reduce_states(expected, reduction) == expected


def test_reduction_refuses_what_is_no_state():
    with pytest.raises(ValueError, match="'M' at position 2"):
        reduce_states("HMKT")
    with pytest.raises(ValueError, match="choose from dssp"):
        reduce_states("HH", "psipred")
