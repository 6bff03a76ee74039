"""Each kind of awkward structure, made by editing a real chain of the sample."""

import csv
import gzip
from dataclasses import dataclass, replace

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skaspf.core.atoms import ATOMS, CB
from skaspf.io import ReadError, SkippedInputWarning, from_biopython, read_protein, read_proteins


@dataclass(frozen=True)
class Residue:
    name: str
    number: int
    xyz: np.ndarray
    chain: str = "A"
    code: str = " "
    altloc: str = " "
    occupancy: float = 1.0
    record: str = "ATOM"
    atoms: tuple = ATOMS


def residues_of(protein, **changes):
    names = gemmi.expand_one_letter_sequence(protein.sequence, gemmi.ResidueKind.AA)
    return [Residue(name, k + 1, protein.coordinates[k], **changes) for k, name in enumerate(names)]


def moved(residues, shift=50.0, **changes):
    return [replace(residue, xyz=residue.xyz + shift, **changes) for residue in residues]


def numbered(residues, numbers):
    return [replace(residue, number=number) for residue, number in zip(residues, numbers, strict=False)]


def pdb(residues, seqres=(), tail=""):
    lines = [
        f"SEQRES {k // 13 + 1:3d} A {len(seqres):4d}  " + " ".join(residue.name for residue in seqres[k : k + 13])
        for k in range(0, len(seqres), 13)
    ]
    for r in residues:
        lines += [
            f"{r.record:<6}{len(lines):5d}  {atom:<3}{r.altloc}{r.name:<4}{r.chain}{r.number:4d}{r.code}   "
            f"{x:8.3f}{y:8.3f}{z:8.3f}{r.occupancy:6.2f}  0.00      {tail}"
            for atom, (x, y, z) in zip(r.atoms, r.xyz, strict=True)
            if atom and not np.isnan(x)
        ]
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def protein(sample):
    return sample[0]


@pytest.fixture(scope="module")
def chain(protein):
    return residues_of(protein)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def save(text, name="x.pdb"):
        path = tmp_path_factory.mktemp("structure") / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def assert_same(found, protein):
    assert found.sequence == protein.sequence
    assert_allclose(found.coordinates, protein.coordinates, atol=1e-3)


@pytest.mark.parametrize(
    "numbers",
    [range(-20, 50), [*range(1, 31), *range(500, 540)], [*range(1, 31), *range(5, 45)], range(70, 0, -1)],
    ids=["negative", "jumping", "restarting", "backwards"],
)
@pytest.mark.parametrize("with_seqres", [False, True])
def test_numbering_never_changes_a_continuous_chain(protein, chain, save, numbers, with_seqres):
    found = read_protein(save(pdb(numbered(chain, numbers), chain * with_seqres)))
    assert_same(found, protein)
    assert found.residue_numbers.tolist() == list(numbers)


def test_residues_that_share_a_number_and_a_name_stay_apart(protein, chain, save):
    first, second = 1, 12
    assert chain[first].name == chain[second].name
    numbers = [*range(1, second + 1), *range(first + 1, 80)]
    assert_same(read_protein(save(pdb(numbered(chain, numbers)))), protein)


def test_insertion_codes(protein, chain, save):
    inserted = [replace(residue, number=10, code=code) for residue, code in zip(chain[10:], "ABC", strict=False)]
    found = read_protein(save(pdb(chain[:10] + inserted + numbered(chain[13:], range(11, 99)))))
    assert_same(found, protein)
    assert found.insertion_codes[9:14].tolist() == ["", "A", "B", "C", ""]


@pytest.mark.parametrize("labels", ["AB", "12"])
@pytest.mark.parametrize("fuller_first", [True, False])
@pytest.mark.parametrize("other_name", [None, "TRP"], ids=["conformers", "two residues"])
def test_the_fuller_alternative_is_taken(protein, chain, save, labels, fuller_first, other_name):
    major = [replace(r, altloc=labels[not fuller_first], occupancy=0.7) for r in chain[5:8]]
    minor = [
        replace(r, name=other_name or r.name)
        for r in moved(chain[5:8], 0.5, altloc=labels[fuller_first], occupancy=0.3)
    ]
    blocks = (major, minor) if fuller_first else (minor, major)
    for middle in ([*blocks[0], *blocks[1]], [residue for pair in zip(*blocks, strict=True) for residue in pair]):
        assert_same(read_protein(save(pdb(chain[:5] + middle + chain[8:]))), protein)


@given(st.sets(st.integers(0, 69), max_size=40), st.integers(-50, 500))
def test_with_seqres_every_residue_keeps_its_place(protein, chain, save, unseen, first):
    kept = [residue for k, residue in enumerate(numbered(chain, range(first, 999))) if k not in unseen]
    found = read_protein(save(pdb(kept, chain)))
    assert found.sequence == protein.sequence
    assert set(np.flatnonzero(~found.observed)) == unseen
    assert found.residue_numbers.tolist() == list(range(first, first + 70))


def test_seqres_places_a_gap_that_the_numbering_hides(protein, chain, save):
    found = read_protein(save(pdb(numbered(chain[3:20] + chain[26:], range(1, 99)), chain)))
    assert np.flatnonzero(~found.observed).tolist() == [0, 1, 2, *range(20, 26)]


def test_the_atoms_outrank_seqres(protein, chain, save, sample):
    mutant = [*chain[:9], replace(chain[9], name="TRP"), *chain[10:]]
    assert_same(read_protein(save(pdb(chain, mutant))), protein)
    assert_same(read_protein(save(pdb(chain, residues_of(sample[1])))), protein)


def test_without_seqres_a_gap_is_as_long_as_its_numbers(protein, chain, save):
    found = read_protein(save(pdb(chain[:20] + chain[26:])))
    assert found.sequence == protein.sequence[:20] + "XXXXXX" + protein.sequence[26:]
    assert not found.observed[20:26].any()


@given(st.integers(2, 50), st.integers(1, 15), st.sampled_from([1, 1000]), st.booleans())
def test_a_break_never_passes_for_neighbours(chain, save, start, size, jump, trace):
    kept = numbered(chain[:start] + chain[start + size :], [*range(start), *range(start - 1 + jump, 9999)])
    found = read_protein(save(pdb([replace(r, atoms=("", "CA", "", "", "")) if trace else r for r in kept])))
    assert found.observed.sum() == len(kept)
    assert not found.observed[start]
    assert len(found) <= len(chain) + 1


@pytest.mark.parametrize(
    "names",
    [
        {"HIS": "HSD", "CYS": "CYX", "ASP": "ASH", "GLU": "GLH", "LYS": "LYN"},
        {"HIS": "HIE", "CYS": "CYM"},
        {"HIS": "HISE", "CYS": "CYS2", "LYS": "LYSH", "MET": "NMET"},
        {"MET": "MSE", "SER": "SEP", "LYS": "MLY", "TYR": "PTR"},
    ],
)
@pytest.mark.parametrize("chain_id", "A ")
def test_simulated_and_modified_residues(sample, save, names, chain_id):
    cytochrome = next(protein for protein in sample if protein.id == "1m60_A")
    residues = residues_of(cytochrome, chain=chain_id)
    residues = [replace(r, name=names[r.name], record="HETATM") if r.name in names else r for r in residues]
    assert_same(read_protein(save(pdb(residues))), cytochrome)


def test_an_unlisted_residue_is_its_parent_or_x(protein, chain, save):
    text = pdb([*chain[:4], replace(chain[4], name="Q9Z", record="HETATM"), *chain[5:]])
    assert read_protein(save(text)).sequence == f"{protein.sequence[:4]}X{protein.sequence[5:]}"
    assert_same(read_protein(save(f"MODRES 1ABC Q9Z A    5  {chain[4].name}  MODIFIED\n{text}")), protein)


def test_what_is_not_protein_is_left_out(protein, chain, save):
    far = moved(chain, 60)
    others = [
        replace(far[0], number=200, record="HETATM"),  # a free amino acid
        replace(far[9], number=201, atoms=("N", "CA", "C", "O", "OXT")),
        replace(far[20], number=202, name="CA", record="HETATM", atoms=("", "CA", "", "", "")),
        replace(far[30], number=203, name="SAM", record="HETATM"),
        replace(far[40], number=204, name="HOH", record="HETATM", atoms=("", "", "", "O", "")),
        *moved(chain, 90, chain="B", name="UNK"),
        *moved(chain, 120, chain="C", name="DA", atoms=("P", "C1'", "C2", "O2", "N1")),
    ]
    (found,) = read_proteins(save(pdb(chain + others)), copies=True)
    assert_same(found, protein)
    with pytest.raises(ReadError, match="no protein"):
        read_protein(save(pdb(others)))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeffREMARK   1 Ångström\n" + text,
        lambda text: "".join(f"{line[:54]}\n" for line in text.splitlines()),
        lambda text: "".join(f"{line:<72}{k:04d}1ABC\n" for k, line in enumerate(text.splitlines())),
        lambda text: "".join(f"{line[:12]}{line[13:16]} {line[16:]}\n" for line in text.splitlines()),
        lambda text: gzip.compress(text.encode()),
    ],
    ids=["CRLF", "CR", "BOM", "short lines", "columns 73-80", "left-aligned names", "gzip"],
)
def test_layouts(protein, chain, save, edit):
    assert_same(read_protein(save(edit(pdb(chain)))), protein)


def test_the_first_model_is_read(protein, chain, save):
    text = f"MODEL        1\n{pdb(chain)}ENDMDL\nMODEL        1\n{pdb(moved(chain[:30]))}ENDMDL\n"
    assert_same(read_protein(save(text)), protein)


@pytest.mark.parametrize(("atoms", "tolerance"), [(("N", "CA", "C", "O", ""), 0.15), (("", "CA", "", "", ""), 0.6)])
def test_missing_cb_is_placed(protein, save, atoms, tolerance):
    found = read_protein(save(pdb(residues_of(protein, atoms=atoms))))
    assert found.observed.all()
    assert np.nanmean(np.linalg.norm(found.coordinates[:, CB] - protein.coordinates[:, CB], axis=1)) < tolerance


def test_molecules_under_one_blank_id_are_told_apart(protein, sample, save):
    residues = residues_of(protein, chain=" ")
    text = pdb(residues + moved(residues) + moved(residues_of(sample[1], chain=" "), 100))
    found = read_proteins(save(text), copies=True)
    assert [p.sequence for p in found] == [protein.sequence, protein.sequence, sample[1].sequence]
    assert read_protein(save(text), chain="3").id == "x_3"


def test_choosing_a_chain(protein, chain, sample, save):
    copies = chain[:10] + chain[14:] + moved(chain[1:], chain="B")
    assert read_protein(save(pdb(copies))).id == "x_B"
    path = save(pdb(copies + moved(residues_of(sample[1]), 100, chain="C")))
    assert [p.id for p in read_proteins(path)] == ["x_B", "x_C"]
    assert [p.id for p in read_proteins(path, copies=True)] == ["x_A", "x_B", "x_C"]
    assert read_protein(path, "C").sequence == sample[1].sequence
    with pytest.raises(ReadError, match=r"several different chains: 'A'.*'B'.*'C'.*chain="):
        read_protein(path)
    with pytest.raises(ReadError, match=r"no protein chain 'Z'.*'A'"):
        read_protein(path, "Z")


def test_copies_in_other_files_are_dropped(chain, save):
    paths = [save(pdb(chain[5:], chain), "worse.pdb"), save(pdb(chain), "better.pdb")]
    assert [p.id for p in read_proteins(paths)] == ["better_A"]
    assert len(read_proteins(paths, copies=True)) == 2


@pytest.mark.parametrize("dropped", [None, "type_symbol", "label_alt_id"])
@pytest.mark.parametrize("name", ["C-2", "heavy_chain"])
def test_mmcif_gives_what_pdb_gives(chain, save, dropped, name):
    text = pdb(numbered(chain[2:20] + chain[24:], range(-3, 99)), chain) + "TER\n"
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    structure.rename_chain("A", name)
    document = structure.make_mmcif_document()
    if dropped:
        document[0].find_values(f"_atom_site.{dropped}").erase()
    assert replace(read_protein(save(document.as_string(), "x.cif"), name), id="x_A") == read_protein(save(text))


def test_only_predicted_models_have_confidence(chain, save):
    text = pdb(chain).replace("  1.00  0.00", "  1.00 87.50")
    assert read_protein(save(text)).confidence is None
    assert_allclose(read_protein(save(f"TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION\n{text}")).confidence, 0.875)


def test_biopython_objects(protein, chain, save):
    path = save(pdb(chain[:20] + chain[25:]))
    structure = PDBParser(QUIET=True).get_structure("x", path)
    for entity in (structure, structure[0], structure[0]["A"]):
        assert from_biopython(entity) == read_protein(path)


@pytest.mark.parametrize("damage", ["  12,345", "********", "  1X.345"])
def test_a_bad_coordinate_is_refused_with_its_line(chain, save, damage):
    lines = pdb(chain).splitlines()
    lines[11] = lines[11][:38] + damage + lines[11][46:]
    with pytest.raises(ReadError, match=r"x\.pdb, line 12: .*not three coordinates"):
        read_protein(save("\n".join(lines)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.pdb", b"", "no atoms"),
        ("x.pdb", b">a\nMKTAYIAKQR\n", "no atoms"),
        ("x.pdb", b"ATOM      1  N   MET A   1      1", "line 1"),
        ("x.pdb", "ATOM".encode("utf-16"), "UTF-8"),
        ("x.cif", b"data_x\nloop_\n_a.b\n'open", "line 4: not valid mmCIF"),
        ("x.pdb.gz", gzip.compress(b"REMARK\n" * 99, mtime=0)[:-9], "damaged"),
        ("x.pdb.gz", gzip.compress(b"REMARK\n" * 99, mtime=0)[:10] + bytes([255] * 30), "damaged"),
    ],
)
def test_bad_files(save, name, content, message):
    with pytest.raises(ReadError, match=f"{name}.*{message}"):
        read_protein(save(content, name))


def test_a_bad_file_neither_stops_a_batch_nor_goes_unnoticed(chain, sample, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "A.PDB.GZ").write_bytes(gzip.compress(pdb(chain).encode()))
    (tmp_path / "deep" / "c.ent").write_text(pdb(residues_of(sample[1])))
    for name in ("bad.cif", "._hidden.pdb", "notes.txt"):
        (tmp_path / name).write_text("nothing")
    with pytest.warns(SkippedInputWarning, match=r"bad\.cif") as caught:
        assert [p.id for p in read_proteins(str(tmp_path))] == ["A_A", "c_A"]
    assert len(caught) == 1
    errors = []
    assert len(read_proteins([tmp_path / "missing.pdb", tmp_path], on_error=errors.append)) == 2
    assert [type(error) for error in errors] == [FileNotFoundError, ReadError]
    with pytest.raises(ReadError, match=r"bad\.cif"):
        read_proteins(tmp_path, on_error="raise")


def test_a_folder_without_structures_is_an_error(tmp_path):
    with pytest.raises(ReadError, match=r"holds no \.pdb"):
        read_proteins(tmp_path)


def test_the_awkward_files(shared_data):
    with (shared_data / "awkward.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["chain:observed/length"] != "-"]
    assert len(rows) > 20
    for row in rows:
        path = shared_data / "awkward" / row["file"]
        if row["chain:observed/length"] == "error":
            with pytest.raises(ReadError, match="no protein"):
                read_proteins(path)
            continue
        expected = [entry.replace("/", ":").split(":") for entry in row["chain:observed/length"].split()]
        assert len(read_proteins(path, copies=True)) == len(expected), path.name
        for name, observed, length in expected:
            found = read_protein(path, name)
            assert found.observed.sum() == int(observed), path.name
            assert length in ("-", str(len(found))), path.name
    assert read_protein(shared_data / "awkward/1A8O.pdb.gz") == read_protein(shared_data / "awkward/1A8O.cif.gz")
