"""FASTA, alignments, profiles and ss2."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skaspf import Protein
from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.io import (
    ReadError,
    SkippedInputWarning,
    alignment_to_profile,
    file_kind,
    iter_sequences,
    read_alignment,
    read_fasta,
    read_profile,
    read_profiled_protein,
    read_sequences,
    read_ss2,
    write_fasta,
    write_ss2,
)

QUERY = "MKTAYIAKQRQW"
ROWS = (QUERY, "MRTAY--KQRQW", "-KSAYIAKHRQ-")
ALIGNMENTS = {
    "x.a3m": "; comment\n#12 1\n>ss_pred\nCCHHHHHHHHCC\n>q\nMKTAYIAKQRQW\n>a\nMRTggAY--KQRQW\n>b\n-KSAYIAKHRQ-\n\0",
    "x.fasta": ">q\nMKT--AYI\nAKQRQW\n\n>a\nmrtggay-\n-kqrqw\n>b\n-KS..AYIAKHRQ-\n",
    "x.txt": "# STOCKHOLM 1.0\n#=GF ID x\nq MKT..AY\n#=GR q SS CCC..HH\na MRTggAY\nb -KS..AY\n\n"
    "q IAKQRQW\na --KQRQW\nb IAKHRQ-\n//\n",
    "clustal.aln": "MUSCLE (3.8) multiple sequence alignment\n\nq MKT--AY 5\na MRTGGAY 7\na -KS--AY 4\n   ::  **\n\n"
    "q IAKQRQW 12\na --KQRQW 12\na IAKHRQ- 10\n    *:**\n",
    "psicov.aln": "\n".join(ROWS),
}


@pytest.fixture
def save(tmp_path):
    def save(text, name="x.fasta"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        ">x a description\nMKTAYIAK\nQRQW\n",
        "\ufeff> x\r\n\r\nmktayiak\r\n\r\nqrqw*\r\n",
        "; a comment\n>x\rMKTAY IAKQR\tQW ",
        ">x\n        1 mktayiakqr\n       11 qw\n//\n",
        "MKTAYIAK\nQRQW\n",
        "mktayiakqrqw*",
    ],
)
def test_fasta_as_people_save_it(save, text):
    assert read_sequences(save(text)) == [Protein("x", QUERY)]


def test_rare_letters_and_repeated_names(save):
    proteins = read_sequences(str(save(">a\nMXBZJUO\n>a_2\nMK\n>a\nMR\n>\nMW\n")))
    assert [(p.id, p.sequence) for p in proteins] == [("a", "MXBZJUO"), ("a_2", "MK"), ("a_3", "MR"), ("x", "MW")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (">a\nATGGCGTACGATTGCAAGT\n", "line 1: a: .*DNA"),
        (">a\nMKT\nAY*IA\n", r"line 3: '\*' in a"),
        (">a\nMK-T\n", "line 2: '-'.*read_alignment"),
        (">a\nMKÄT\n", "line 2: 'Ä'"),
        (">a\n", "no residues"),
        ("MKTAY\nMKTAYIAKQR\n", "one sequence or several"),
        ("ATOM      1  N   MET A   1      1.0", "use read_protein"),
    ],
)
def test_bad_fasta(save, text, message):
    with pytest.raises(ReadError, match=message):
        read_sequences(save(text))


def test_a_bad_record_neither_stops_the_file_nor_goes_unnoticed(save):
    path = save("My proteins\n>a\nMKT\n>b\nMK?T\n>c\nMRT\n")
    with pytest.warns(SkippedInputWarning) as caught:
        assert [p.id for p in read_sequences(path)] == ["a", "c"]
    assert ["line 1" in str(caught[0].message), "line 5" in str(caught[1].message)] == [True, True]


def test_sequences_stream(save):
    stream = iter_sequences(save(">a\nMKT\n>b\nMK?T\n"), on_error="raise")
    assert next(stream).id == "a"
    with pytest.raises(ReadError):
        next(stream)


def test_fasta_round_trip(tmp_path):
    write_fasta([Protein("a\n>b", "MKT"), ("states", "H-E?")], tmp_path / "x.fa.gz")
    assert read_fasta(tmp_path / "x.fa.gz") == [("a", "MKT"), ("states", "H-E?")]


@pytest.mark.parametrize("name", ALIGNMENTS)
@pytest.mark.parametrize("newline", ["\n", " \r\n"])
def test_every_format_gives_one_alignment(save, name, newline):
    path = save(ALIGNMENTS[name].replace("\n", newline), name)
    assert read_alignment(path).rows == ROWS
    assert file_kind(path) == "alignment"
    assert read_profiled_protein(path).sequence == QUERY


@pytest.mark.parametrize("name", ["x.fasta", "x.a3m"])
@pytest.mark.parametrize("query", ["a", "mrtggaykqrqw", Protein("a", "MRTGGAYKQRQW")])
def test_any_row_can_be_the_query(save, name, query):
    alignment = read_alignment(save(ALIGNMENTS[name], name), query)
    assert alignment.sequence == "MRTGGAYKQRQW"
    assert {len(row) for row in alignment} == {12}


def test_a_gapped_first_row_is_not_taken_for_the_query(save):
    path = save("\n".join(ROWS[::-1]), "x.aln")
    assert_allclose(read_profile(path), alignment_to_profile(ROWS))
    assert read_alignment(path, QUERY).rows[0] == QUERY
    with pytest.raises(ReadError, match="query="):
        read_profiled_protein(path)


def test_a_query_that_is_no_row(save):
    path = save(ALIGNMENTS["x.a3m"], "x.a3m")
    assert read_alignment(path, "GGKTAYIAKQRQW").rows[2] == "-MRTAY--KQRQW"
    with pytest.raises(ReadError, match="does not resemble"):
        read_alignment(path, "PPGPPGPPGDDDE")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMKTAY\n>b\nMKT\n", "line 3: b has 3 columns and a has 5"),
        (">a\nMKTAY\n>b\nMK$AY\n", r"line 4: '\$'"),
        (">a\nATGGCGTACGATTGC\n>b\nATGGCG-ACGATTGC\n", "DNA"),
        ("# STOCKHOLM 1.0\na MKT\n//\n# STOCKHOLM 1.0\nb MK\n//\n", "line 4: a second alignment"),
        ("CLUSTAL W\n\n", "no sequences"),
    ],
)
def test_bad_alignments(save, text, message):
    with pytest.raises(ReadError, match=message):
        read_alignment(save(text))


def test_profile_weights_and_pseudocounts():
    rows = ["AAAA"] * 9 + ["CCCC"]
    assert_allclose(alignment_to_profile(rows)[0, :2], [0.9, 0.1])
    assert_allclose(alignment_to_profile(rows, weighted=True)[0, :2], [0.5, 0.5])
    background = alignment_to_profile(["-X"])
    assert_allclose(alignment_to_profile(["AA"], pseudocount=1), (background + np.eye(20)[0]) / 2, rtol=1e-4)


def test_psiblast_matrix_with_touching_columns(save):
    columns = "ARNDCQEGHILKMFPSTWYV"
    scores = [[-10] * 20, [2 * (letter == "R") for letter in columns]]
    rows = [f"{k + 1:5d} {'MR'[k]}  " + "".join(f"{s:3d}" for s in row) + "    5" * 20 for k, row in enumerate(scores)]
    text = "\n".join(["\nLast position-specific scoring matrix computed", "  ".join(columns * 2), *rows, "  K Lambda"])
    protein = read_profiled_protein(save(text, "x.pssm"))
    odds = protein.profile[1] / alignment_to_profile(["-"])[0]
    assert protein.sequence == "MR"
    assert_allclose(protein.profile[0], alignment_to_profile(["-"])[0], rtol=1e-5)
    assert_allclose(odds / odds[0], [1 + (letter == "R") for letter in AMINO_ACIDS], rtol=1e-5)
    with pytest.raises(ReadError, match="another sequence"):
        read_profile(save(text, "x.pssm"), "MK")
    with pytest.raises(ReadError, match="line 5: expected position 2"):
        read_profile(save(text[: text.index(rows[1]) + 30], "x.pssm"))


def test_ss2_columns_are_coil_helix_strand(tmp_path):
    probabilities = [[0.7, 0.1, 0.2], [0.1, 0.3, 0.6]]
    write_ss2("MK", "HL", probabilities, tmp_path / "x.ss2")
    assert (tmp_path / "x.ss2").read_text().splitlines()[2:] == [
        "   1 M H   0.200  0.700  0.100",
        "   2 K C   0.600  0.100  0.300",
    ]
    sequence, states, found = read_ss2(tmp_path / "x.ss2")
    assert (sequence, states) == ("MK", "HL")
    assert_allclose(found, probabilities)


def test_real_alignments_and_profiles(shared_data):
    folder = shared_data / "awkward"
    lengths = {"1guuA.aln": 50, "1a00_A_uniref90.a3m": 141, "pfam2.seed.txt": 58, "psiblast.pssm": 401}
    for name, length in lengths.items():
        assert_allclose(read_profile(folder / f"{name}.gz").sum(axis=1), np.ones(length), rtol=1e-5)
    _, states, probabilities = read_ss2(folder / "example.ss2.gz")
    assert np.mean(["HEL".index(state) for state in states] == probabilities.argmax(axis=1)) > 0.95
