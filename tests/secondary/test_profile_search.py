import gzip

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from skaspf.core.alphabet import AMINO_ACIDS
from skaspf.io import ReadError
from skaspf.secondary import PHDClassifier, ProfileSearch, _homologues

RANDOM = np.random.default_rng(0)
QUERY, *DECOYS = ("".join(RANDOM.choice(list(AMINO_ACIDS), 120)) for _ in range(20))
MUTANT = "".join("A" if k % 4 == 2 else letter for k, letter in enumerate(QUERY))
RECORDS = [
    *((f"decoy{k}", decoy) for k, decoy in enumerate(DECOYS)),
    ("mutant", MUTANT),
    ("indels", QUERY[:40] + "PPPPP" + QUERY[40:80] + QUERY[85:]),
    ("piece", DECOYS[0][:5] + QUERY[60:]),
]
TEXT = "".join(f">{name} some words\n{sequence}\n" for name, sequence in RECORDS)


@pytest.fixture
def database(tmp_path):
    (tmp_path / "db.fasta").write_text(TEXT)
    return tmp_path / "db.fasta"


def test_homologues_are_found_and_laid_on_the_query(database):
    (alignment,) = ProfileSearch(database).search(QUERY)
    rows = dict(zip(alignment.names[1:], alignment.rows[1:], strict=True))
    assert alignment.sequence == QUERY
    assert set(rows) == {"mutant", "indels", "piece"}
    assert rows["mutant"][5:-5] == MUTANT[5:-5]
    assert rows["indels"].replace("-", "") == QUERY[:80] + QUERY[85:]
    assert rows["piece"][:50] + rows["piece"][60:] == "-" * 50 + QUERY[60:]


def test_filters(database):
    assert "mutant" not in ProfileSearch(database, identity_margin=0.6).search(QUERY)[0].names
    assert ProfileSearch(database, n_hits=1).search(QUERY)[0].names[1:] == ("indels",)
    assert len(ProfileSearch(database, evalue=1e-200).search(QUERY)[0]) == 1


def test_blocks_and_spelling_change_nothing(database, tmp_path, monkeypatch):
    expected = ProfileSearch(database).search(QUERY)[0].rows
    messy = "\ufeff" + "".join(f">{name}\r\n{sequence.lower()}*\r\n\r\n" for name, sequence in RECORDS)
    (tmp_path / "db.fa.gz").write_bytes(gzip.compress(messy.encode()))
    monkeypatch.setattr(_homologues, "_BLOCK", 200)
    assert ProfileSearch(tmp_path / "db.fa.gz", n_jobs=2).search(QUERY)[0].rows == expected


def test_pipeline_predicts_from_the_profile(database):
    model = PHDClassifier.pretrained()
    searched = make_pipeline(ProfileSearch(database), model).predict_proba([QUERY, "MKWWHC"])
    assert searched[0] == pytest.approx(model.predict_proba(ProfileSearch(database).search(QUERY))[0], abs=1e-5)
    assert searched[0] != pytest.approx(model.predict_proba(QUERY)[0], abs=0.01)
    assert searched[1] == pytest.approx(model.predict_proba("MKWWHC")[0], abs=1e-5)


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), (">a\n" + "ACGTTGCA" * 9, "DNA"), (">a\nMKT\n>b\nMK@T\n", "line 3")]
)
def test_a_bad_database_is_explained(tmp_path, text, message):
    (tmp_path / "db.fasta").write_text(text)
    with pytest.raises(ReadError, match=message):
        ProfileSearch(tmp_path / "db.fasta").transform(QUERY)
