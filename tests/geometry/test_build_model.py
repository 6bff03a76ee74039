import shutil
import subprocess
import sys

import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser, PPBuilder
from scipy.spatial import KDTree
from scipy.special import ndtr

from skaspf import Distogram, Protein
from skaspf.geometry import build_model, ca_rmsd, map_violations, tm_score
from skaspf.io import read_protein, write_protein
from skaspf.secondary import assign_states

EDGES = np.append(np.linspace(2, 20, 37), 22)


@pytest.fixture(scope="module")
def protein(sample):
    return next(protein for protein in sample if protein.id == "2ofg_X")


@pytest.fixture(scope="module")
def model(protein):
    return build_model(protein.distance_map(), protein)


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def bins_around(distances, width):
    return np.diff(ndtr((EDGES[1:-1] - np.nan_to_num(distances, nan=30)[..., None]) / width), prepend=0, append=1)


def observed_part(protein):
    seen = protein.observed
    return Protein(protein.id, "".join(np.array(list(protein.sequence))[seen]), protein.coordinates[seen])


def angles(a, b, c):
    cosines = ((a - b) * (c - b)).sum(1) / np.linalg.norm(a - b, axis=1) / np.linalg.norm(c - b, axis=1)
    return np.degrees(np.arccos(cosines))


def assert_sound(model):
    n, ca, c, o, cb = model.coordinates.transpose(1, 0, 2)
    has_cb = np.array(list(model.sequence)) != "G"
    assert np.isfinite([n, ca, c, o]).all()
    assert np.isfinite(cb[:, 0]).tolist() == has_cb.tolist()
    for bonds, length in [(n - ca, 1.458), (ca - c, 1.525), (c - o, 1.231), (c[:-1] - n[1:], 1.329)]:
        np.testing.assert_allclose(np.linalg.norm(bonds, axis=1), length, atol=0.03)
    np.testing.assert_allclose(np.linalg.norm(cb - ca, axis=1)[has_cb], 1.53, atol=0.08)
    np.testing.assert_allclose(angles(n, ca, c), 111, atol=6)
    np.testing.assert_allclose(angles(ca[:-1], c[:-1], n[1:]), 116.2, atol=2)
    assert ((np.cross(n - ca, c - ca) * (cb - ca)).sum(1)[has_cb] > 2).all()  # L-amino acids
    residues, atoms = np.nonzero(np.isfinite(model.coordinates[..., 0]))
    close = KDTree(model.coordinates[residues, atoms]).query_pairs(2.3, output_type="ndarray")
    assert (np.abs(np.diff(residues[close])) <= 1).all()


@pytest.mark.parametrize("k", [0, 1, 2, 4, 6, 7, 8, 14])
def test_a_true_map_gives_the_structure_in_the_right_hand(sample, k):
    model = build_model(sample[k].distance_map(), sample[k].sequence)
    assert ca_rmsd(model, sample[k]) < 0.8
    assert model.confidence[sample[k].observed].mean() > 0.8
    assert_sound(model)


def test_the_secondary_structure_comes_back(protein, model):
    true, found = (np.array(list(assign_states(each)))[protein.observed] for each in (protein, model))
    assert (true == found).mean() > 0.85


def test_the_model_keeps_the_name_and_ignores_the_structure(protein, model):
    assert (model.id, model.residue_numbers.tolist()) == (protein.id, protein.residue_numbers.tolist())
    np.testing.assert_array_equal(build_model(protein.distance_map(), protein.sequence).coordinates, model.coordinates)


def test_unknown_residues_are_built_and_get_no_confidence(protein):
    distances = protein.distance_map()
    distances[30:38] = distances[:, 30:38] = np.nan
    model = build_model(distances, protein)
    assert_sound(model)
    assert not model.confidence[30:38].any()
    assert tm_score(model, protein) > 0.9


@pytest.mark.parametrize(
    "spoil",
    [np.triu, lambda d: d.clip(max=16), lambda d: np.where(d < 14, d, np.nan), lambda d: d.round().tolist()],
    ids=["one half", "cut off", "near only", "rounded list"],
)
def test_maps_as_other_programs_leave_them(sample, spoil):
    assert ca_rmsd(build_model(spoil(sample[0].distance_map()), sample[0]), sample[0]) < 1


def test_errors_say_which_distances_to_trust(sample):
    protein, rng = sample[0], np.random.default_rng(0)
    wrong = symmetric(rng.random((len(protein),) * 2)) > 0.25
    distances = np.where(wrong, protein.distance_map()[::-1, ::-1], protein.distance_map())
    assert tm_score(build_model(distances, protein, errors=np.where(wrong, 30, 0.3)), protein) > 0.9
    assert tm_score(build_model(distances, protein), protein) < 0.6


def test_a_distogram_says_more_than_its_medians(sample):
    protein, rng = observed_part(sample[0]), np.random.default_rng(0)
    distances = protein.distance_map()
    decoys = symmetric(rng.uniform(5, 25, distances.shape))
    local = np.abs(np.subtract.outer(*[np.arange(len(protein))] * 2)) < 3
    mixture = 0.45 * bins_around(distances, 0.5) + 0.55 * bins_around(np.where(local, distances, decoys), 3)
    distogram = Distogram(mixture, EDGES)
    from_all, from_medians = (ca_rmsd(build_model(each, protein), protein) for each in (distogram, distogram.median()))
    assert from_all < min(1, from_medians)


def test_confidence_falls_as_distributions_widen(sample):
    distances = sample[0].distance_map()
    sharp, broad = (build_model(Distogram(bins_around(distances, width), EDGES), sample[0]) for width in (0.3, 3))
    assert sharp.confidence.mean() > 0.8 > 0.55 > broad.confidence.mean()


@pytest.mark.parametrize("length", [1, 2, 3, 4, 6, 40])
@pytest.mark.parametrize("kind", ["noise", "constant", "line"])
def test_any_map_gives_a_sound_chain(length, kind):
    distances = {
        "noise": symmetric(np.random.default_rng(length).uniform(2, 40, (length, length))),
        "constant": np.full((length, length), 6.0),
        "line": 3.8 * np.abs(np.subtract.outer(np.arange(length), np.arange(length))),
    }[kind]
    model = build_model(distances, ("MGPXKLEWUV" * 4)[:length], n_starts=1)
    assert_sound(model)
    assert max(map_violations(model.distance_map())) < 0.02
    assert ((model.confidence >= 0) & (model.confidence <= 1)).all()


@pytest.mark.parametrize(
    ("distances", "options", "message"),
    [
        (np.full((4, 5), 5.0), {}, "L × L"),
        (np.full((4, 4, 37), 0.1), {}, "Distogram"),
        (np.full((5, 5), 5.0), {}, "4 residues but its map has 5"),
        (np.full((4, 4), -5.0), {}, "negative"),
        (np.full((4, 4), np.nan), {}, "no distance"),
        (np.full((4, 4), 0.7), {}, "contacts or nanometres"),
        (np.full((4, 4), 5.0), {"errors": np.ones(4)}, "errors must be 4 × 4"),
        (np.full((4, 4), 5.0), {"n_starts": 0}, "n_starts"),
    ],
)
def test_bad_input_is_named(distances, options, message):
    with pytest.raises(ValueError, match=message):
        build_model(distances, "MKTW", **options)


@pytest.mark.parametrize(("suffix", "parser"), [(".pdb", PDBParser), (".cif", MMCIFParser)])
def test_gemmi_and_biopython_read_models(model, tmp_path, suffix, parser):
    write_protein(model, path := tmp_path / f"model{suffix}")
    b_factors = [residue["CA"][0].b_iso for residue in gemmi.read_structure(str(path))[0][0]]
    np.testing.assert_allclose(b_factors, 100 * model.confidence, atol=0.01)
    (peptide,) = PPBuilder().build_peptides(parser(QUIET=True).get_structure("model", path))
    assert peptide.get_sequence() == model.sequence
    assert np.mean([phi < 0 for phi, _ in peptide.get_phi_psi_list()[1:]]) > 0.85
    np.testing.assert_allclose(read_protein(path).coordinates, model.coordinates, atol=0.001)


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="needs mkdssp")
@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_mkdssp_reads_models(model, tmp_path, suffix):
    write_protein(model, path := tmp_path / f"model{suffix}")
    text = subprocess.run(["mkdssp", "--output-format=dssp", path], capture_output=True, text=True, check=True).stdout
    rows = text.partition("  #  RESIDUE")[2].splitlines()[1:]
    assert "".join(row[13] for row in rows) == model.sequence
    assert {"H", "E"} <= {row[16] for row in rows}


def test_folding_needs_no_pytorch():
    code = (
        "import sys; from skaspf.geometry import build_model;"
        "assert 'numba' not in sys.modules; build_model([[0, 5], [5, 0]], 'MK'); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
