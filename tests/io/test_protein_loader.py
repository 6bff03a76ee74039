import gzip

import pytest
from Bio.PDB import PDBParser
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skaspf import DistanceMapRegressor
from skaspf.datasets import sample_paths
from skaspf.io import ReadError
from skaspf.preprocessing import ProteinLoader


def test_every_kind_of_sample(sample, tmp_path):
    path, sequence = sample_paths()[0], sample[0].sequence
    (tmp_path / "x.fasta").write_text(f">x\n{sequence}\n")
    (tmp_path / "x.a3m").write_text(f">x\n{sequence}\n>y\n-{sequence[1:]}\n")
    with gzip.open(path, "rt") as file:
        structure = PDBParser().get_structure("x", file)
    with_structure = [path, str(path), (path, "A"), structure, structure[0]["A"], sample[0]]
    without = [tmp_path / "x.fasta", sequence.lower(), SeqRecord(Seq(sequence), "x"), tmp_path / "x.a3m"]
    proteins = ProteinLoader().fit_transform(with_structure + without)
    assert [protein.sequence for protein in proteins] == [sequence] * 10
    assert [protein.observed.all() for protein in proteins] == [True] * 6 + [False] * 4
    assert proteins[-1].profile is not None
    assert [ProteinLoader().transform(lone).shape for lone in (str(path), structure)] == [(1,), (1,)]


def test_rows_stay_in_step(tmp_path):
    (tmp_path / "x.fasta").write_text(">a\nMKT\n>b\nMRT\n")
    with pytest.raises(ReadError, match="2 sequences"):
        ProteinLoader().transform([tmp_path / "x.fasta"])
    with pytest.raises(ReadError, match="no protein chain 'Z'"):
        ProteinLoader(chain="Z").transform(sample_paths()[:1])


def test_a_pipeline_from_paths_scores_like_one_from_proteins(sample):
    pipeline = make_pipeline(ProteinLoader(), DistanceMapRegressor())
    from_paths = cross_val_score(pipeline, sample_paths()[:4], cv=2)
    assert from_paths.tolist() == cross_val_score(DistanceMapRegressor(), sample[:4], cv=2).tolist()
