import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skaspf import Protein
from skaspf.alignment import align_sequences
from skaspf.core.alphabet import AMINO_ACIDS, encode
from skaspf.datasets import describe_sample
from skaspf.templates import ENVIRONMENTS, KnowledgePotential, Threader, assign_environments
from skaspf.templates._profile import ProfileScoring
from skaspf.templates._structure import LOOP, Structure

METHODS = ["sequence", "profile", "contacts", "tree"]


@pytest.fixture(scope="module")
def five(sample):
    return [protein for protein in sample[:7] if len(protein) > 40][:5]


@pytest.fixture(scope="module", params=METHODS)
def threader(request, five):
    return Threader(request.param).fit(five)


def mutated(sequence, share, seed=0):
    rng = np.random.default_rng(seed)
    return "".join(rng.choice(list(AMINO_ACIDS)) if rng.random() < share else letter for letter in sequence)


def test_a_library_of_five_finds_a_relative_in_register(threader, five):
    for template in five:
        hits = threader.search("GSHM" + mutated(template.sequence, 0.25))
        assert hits[0].template == template
        assert hits[0].significant
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        assert np.mean([i - j == 4 for i, j in hits[0].alignment]) > 0.85
        assert all((np.diff(hit.alignment.pairs, axis=0) > 0).all() for hit in hits)


def test_exclude_and_n_hits(threader, five):
    query = five[0].sequence
    assert len(threader.search(query, n_hits=2)) == 2
    for exclude in (five[0].id, [five[0].id], [five[0]]):
        assert {hit.template for hit in threader.search(query, exclude=exclude)} == set(five[1:])
    assert threader.search(query, exclude=five) == []


def test_a_copy_gives_the_same_hits_whatever_was_set_since_fit(threader, five):
    changed = pickle.loads(pickle.dumps(threader)).set_params(method="sequence", gap_open=50)
    hits = threader.search(five[1])
    assert pickle.loads(pickle.dumps(changed)).search(five[1]) == hits == pickle.loads(pickle.dumps(hits))


@pytest.mark.parametrize("query", ["M", "GP", "XXXXXXXX", "MKBZJUOXAYW", "Q" * 60, "EK" * 60, "MKTAYIAKQRW" * 60])
def test_odd_queries_find_nothing_significant(threader, query):
    assert all(np.isfinite(hit.score) and not hit.significant for hit in threader.search(query))


@pytest.mark.parametrize("method", METHODS)
def test_odd_templates(method, five):
    whole = five[0]
    trace, holed = np.full_like(whole.coordinates, np.nan), whole.coordinates.copy()
    trace[:, 1], holed[10:20] = whole.coordinates[:, 1], np.nan
    tiny = [Protein(f"tiny{n}", whole.sequence[:n], whole.coordinates[20 : 20 + n]) for n in (1, 2, 5)]
    library = [Protein("trace", whole.sequence, trace), Protein("holed", whole.sequence, holed), *tiny]
    hits = Threader(method).fit(library).search(whole.sequence)
    assert {hit.template.id for hit in hits[:2] if hit.significant} == {"trace", "holed"}


@pytest.mark.parametrize("method", ["sequence", "profile"])
def test_shuffled_sequences_are_rarely_significant(method, sample):
    threader, rng = Threader(method).fit(sample), np.random.default_rng(0)
    best = [threader.search("".join(rng.permutation(list(p.sequence))), 1)[0].evalue for p in sample[:20] * 3]
    assert np.mean(np.array(best) <= 0.1) <= 0.15
    assert np.median(best) < 10


def test_the_profile_ranks_families_first(sample):
    family = {row["id"]: row["family"] for row in describe_sample()}
    threader = Threader().fit(sample)
    related = [protein for protein in sample if list(family.values()).count(family[protein.id]) > 1]
    assert related
    for protein in related:
        assert family[threader.search(protein, 1, exclude=protein.id)[0].template.id] == family[protein.id]


def test_sequence_threading_is_smith_waterman_and_needs_no_structures(five):
    query = mutated(five[0].sequence, 0.3)
    for hit in Threader("sequence").fit([protein.sequence for protein in five]).search(query):
        assert hit.alignment == align_sequences(query, hit.template.sequence)


def test_zero_weights_give_the_textbook_profile(five):
    threader = Threader(sequence_weight=0, secondary_weight=0, network_weight=0, gap_open=99).fit(five)
    for hit in threader.search(five[0].sequence):
        i, j = hit.alignment.pairs.T
        scores = threader.environment_scores_[assign_environments(hit.template)[j], encode(five[0].sequence)[i]]
        assert hit.alignment.score == pytest.approx(scores[hit.template.observed[j]].sum(), abs=0.02)


@pytest.mark.parametrize("network_weight", [0, 1])
def test_gaps_are_dearer_inside_helices_and_strands(five, network_weight):
    opening = Threader(network_weight=network_weight).fit(five)._search.bank.template(0)[1][0]
    in_loop = Structure(five[0]).states == LOOP
    assert opening[~in_loop].mean() > 1.3 * opening[in_loop].mean()


def test_environments_cover_all_classes_and_ignore_rotation(sample):
    environments = np.concatenate([assign_environments(protein) for protein in sample])
    assert set(environments) - {-1} == set(range(len(ENVIRONMENTS))) == set(range(18))
    protein = sample[0]
    turned = Protein("turned", protein.sequence, protein.coordinates @ Rotation.random(None, 0).as_matrix() + 7)
    np.testing.assert_array_equal(assign_environments(turned), assign_environments(protein))


def test_tables_counted_from_the_library_agree_with_the_shipped_ones(sample):
    counted, shipped = (
        Threader("contacts", potential="contact", init=init).fit(sample) for init in (None, "pretrained")
    )
    for a, b in [
        (counted.environment_scores_, shipped.environment_scores_),
        (counted.potential_.energies_, shipped.potential_.energies_),
    ]:
        assert 0.6 < np.corrcoef(a.ravel(), b.ravel())[0, 1] < 0.99
    buried, exposed = (shipped.environment_scores_[ENVIRONMENTS.index(name)] for name in ("B1 helix", "E helix"))
    assert buried[AMINO_ACIDS.index("L")] > 0 > exposed[AMINO_ACIDS.index("L")]


def test_a_contact_potential_is_minus_log_observed_over_expected(sample):
    counts, singles = np.zeros((21, 21)), np.ones(21)
    for protein in sample:
        codes, (i, j) = encode(protein.sequence), np.nonzero(protein.distance_map() < 6)
        np.add.at(counts, (codes[i[abs(i - j) >= 3]], codes[j[abs(i - j) >= 3]]), 1)
        np.add.at(singles, codes[protein.observed], 1)
    chance = np.outer(singles[:20], singles[:20]) / singles[:20].sum() ** 2
    counts = counts[:20, :20] + 800 * chance
    energies = KnowledgePotential(cutoff=6).fit(sample).energies_
    np.testing.assert_allclose(energies[0, :20, :20], -np.log(counts / counts.sum() / chance), atol=0.02)


@pytest.mark.parametrize("kind", ["contact", "single", "distance"])
def test_native_sequences_have_less_energy_than_shuffled_ones(kind, five):
    potential, rng = KnowledgePotential.pretrained(kind), np.random.default_rng(0)
    for protein in five:
        shuffled = [potential.energy("".join(rng.permutation(list(protein.sequence))), protein) for _ in range(10)]
        native = potential.energy(protein, protein)
        assert native < np.mean(shuffled)
        shifted = np.arange(len(protein))[:, None] + (2, 0)
        assert potential.energy("GS" + protein.sequence, protein, shifted) == native


@pytest.mark.parametrize("potential", ["contact", "single", "distance", KnowledgePotential(cutoff=6.5)])
def test_realigning_with_a_potential_changes_scores(five, potential):
    def scores(**parameters):
        return {hit.template.id: hit.score for hit in Threader(**parameters).fit(five).search(five[0])}

    plain = scores()
    assert scores(method="contacts", potential=potential)[five[0].id] > plain[five[0].id]
    assert scores(method="contacts", potential=potential, contact_weight=0) == pytest.approx(plain)


def test_tree_says_whether_the_optimum_is_proven(five):
    query = five[0].sequence * 3
    proven = {hit.template.id: hit for hit in Threader("tree").fit(five).search(query)}
    assert all(hit.optimal for hit in proven.values())
    for hit in Threader("tree", budget=50).fit(five).search(query):
        assert not hit.optimal
        assert hit.alignment.score <= proven[hit.template.id].alignment.score + 1e-3


@pytest.mark.parametrize("method", ["sequence", "profile"])
def test_a_query_profile_is_used(method, five):
    frequencies = np.eye(21)[encode(five[0].sequence), :20]
    query = Protein("query", "X" * len(frequencies)).with_profile(frequencies)
    assert Threader(method).fit(five).search(query)[0].template == five[0]


def test_a_hit_gives_the_templates_coordinates(five):
    hit = Threader().fit(five).search("PPPPPP" + five[0].sequence[5:])[0]
    model, (i, j) = hit.model(), hit.alignment.pairs.T
    assert model.sequence == hit.query.sequence
    np.testing.assert_array_equal(model.coordinates[i, :4], five[0].coordinates[j, :4])
    assert np.isnan(np.delete(model.coordinates, i, axis=0)).all()
    np.testing.assert_array_equal(hit.distance_map()[np.ix_(i, i)], five[0].distance_map()[np.ix_(j, j)])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "blast"}, "method must be one of"),
        ({"gap_open": -11}, "subtracted"),
        ({"sequence_weight": -1}, "sequence_weight"),
        ({"method": "contacts", "potential": "pair"}, "kind of potential"),
        ({"method": "sequence", "matrix": "BLOSUM"}, "matrices"),
        ({"init": "library"}, "init"),
    ],
)
def test_bad_parameters_are_refused(five, parameters, message):
    with pytest.raises(ValueError, match=message):
        Threader(**parameters).fit(five)


def test_a_template_needs_a_structure(five):
    with pytest.raises(ValueError, match="sequence_2 has no structure"):
        Threader().fit([five[0], five[1].sequence])


def test_purification_tags_do_not_shift_a_close_relative(five):
    threader = Threader().fit(five)
    for template in five:
        hit = threader.search(f"MGSSHHHHHHSSGLVPRGSH{template.sequence}LEHHHHHH")[0]
        assert {i - j for i, j in hit.alignment} == {20}


def test_a_saved_library_is_prepared_again_only_under_other_networks(five, monkeypatch):
    threader, calls, prepare = Threader().fit(five), [], ProfileScoring.library
    saved, expected = pickle.dumps(threader), [hit.score for hit in threader.search(five[0])]
    monkeypatch.setattr(ProfileScoring, "library", lambda *arguments: calls.append(1) or prepare(*arguments))
    assert [hit.score for hit in pickle.loads(saved).search(five[0])] == expected
    assert not calls
    monkeypatch.setattr("skaspf.templates._profile.networks_version", lambda: "later")
    assert [hit.score for hit in pickle.loads(saved).search(five[0])] == expected
    assert calls
