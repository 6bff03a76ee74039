"""The Lindahl protocol: is a query's best hit related to it, once its closer relatives are out of the ranking?"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import numpy as np
from reference_data import Domain, scop_domains

from skaspf import Protein
from skaspf.templates import Threader

LEVELS = ("family", "superfamily", "fold")
SELF, FAMILY, SUPERFAMILY, FOLD, UNRELATED = range(5)


@cache
def _classification() -> np.ndarray:
    return np.array([(d.protein.id, d.sccs, d.superfamily, d.fold) for d in scop_domains()]).T.copy()


def kinship(query: Domain) -> np.ndarray:
    """Return how each of the 8,451 domains is related to a query, from `SELF` to `UNRELATED`."""
    labels = np.array([query.protein.id, query.sccs, query.superfamily, query.fold])
    return UNRELATED - (_classification() == labels[:, None]).sum(axis=0)


def queries(split: str) -> list[Domain]:
    """Return the 364 test queries, or all the domains of another split, on which to tune."""
    return [domain for domain in scop_domains(split) if domain.fold_query or split != "test"]


def levels(query: Domain) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Return each level at which a query counts, with masks of the domains in its ranking and of the right ones."""
    kin = kinship(query)
    return [(name, kin >= level, kin == level) for level, name in enumerate(LEVELS, FAMILY) if (kin == level).any()]


def top1(score: Callable[[Domain], np.ndarray], domains: Iterable[Domain]) -> dict[str, float]:
    """Return the percentage of queries with a right best hit, at each level.

    `score` gives a query's scores against all of `scop_domains()`: higher is better, and ``-inf`` is no hit. For a
    method that rescores only its best candidates it may give three rows, one for each of `LEVELS`.
    """
    right = {level: [] for level in LEVELS}
    for query in domains:
        rows = np.broadcast_to(score(query), (len(LEVELS), len(scop_domains())))
        for level, ranked, answers in levels(query):
            scores = np.where(ranked, rows[LEVELS.index(level)], -np.inf)
            right[level].append(scores.max() > -np.inf and answers[scores.argmax()])
    return {level: 100 * float(np.mean(found)) for level, found in right.items()}


def tuning_domains() -> tuple[list[Domain], list[Domain]]:
    """Return a library without test domains, and queries to tune on: ``validation``, and a sample of ``train``."""
    train, validation = scop_domains("train"), scop_domains("validation")
    return train + validation, validation + train[::20]


def remember_scan(threader: Threader) -> Threader:
    """Make a fitted `Threader` scan once for consecutive searches that differ only in what they exclude."""
    threader._search.scan = lru_cache(1)(threader._search.scan)
    return threader


def fit_sharing_scans(parameters: dict[str, dict], library: list[Protein]) -> dict[str, Threader]:
    """Fit a `Threader` for each named set of parameters. The methods that start from "profile" take its scans."""
    threaders = {name: remember_scan(Threader(**values).fit(library)) for name, values in parameters.items()}
    if "profile" in threaders:
        for name in {"contacts", "tree"} & set(threaders):
            threaders[name]._search.scan = threaders["profile"]._search.scan
    return threaders


def threader_scores(threader: Threader) -> Callable[[Domain], np.ndarray]:
    """Return a scoring function for `top1` that runs a fitted `Threader` once a level, without the closer relatives."""
    ids = _classification()[0]
    remember_scan(threader)

    def score(query: Domain) -> np.ndarray:
        rows = np.full((len(LEVELS), len(ids)), -np.inf)
        for level, ranked, _ in levels(query):
            for hit in threader.search(query.protein.sequence, n_hits=1, exclude=ids[~ranked]):
                rows[LEVELS.index(level), ids == hit.template.id] = hit.score
        return rows

    return score


@cache
def _phmmer_targets():
    from pyhmmer import easel

    alphabet = easel.Alphabet.amino()
    sequences = (easel.TextSequence(name=str(k), sequence=d.protein.sequence) for k, d in enumerate(scop_domains()))
    return easel.DigitalSequenceBlock(alphabet, [sequence.digitize(alphabet) for sequence in sequences])


def phmmer_evalues(sequence: str) -> np.ndarray:
    """Return phmmer's E-value for every domain, with its default filters; ``inf`` where it reports none."""
    from pyhmmer import easel, plan7

    targets = _phmmer_targets()
    query = easel.TextSequence(name="query", sequence=sequence).digitize(targets.alphabet)
    evalues = np.full(len(targets), np.inf)
    for hit in plan7.Pipeline(targets.alphabet).search_seq(query, targets):
        evalues[int(hit.name)] = hit.evalue
    return evalues
