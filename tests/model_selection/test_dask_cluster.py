"""Streaming, and a real cluster of two worker processes on the loopback interface."""

import os
from itertools import count, islice, repeat

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_validate

from skaspf import DistanceMapRegressor, Protein
from skaspf.metrics import contact_scorer
from skaspf.model_selection import (
    _cluster,
    leave_one_out_predict,
    map_batches,
    on_cluster,
    rank_properties,
    stream_predict,
)

GROUPS = [0, 1, 2, 0, 1, 2]


def local_cluster(**options):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        host="127.0.0.1",
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(n_workers=2, processes=True) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def sent(monkeypatch):
    """The ids of the proteins that this process serialises, once for each time."""
    ids, getstate = [], Protein.__getstate__
    monkeypatch.setattr(Protein, "__getstate__", lambda self: ids.append(self.id) or getstate(self))
    return ids


def same_maps(found, expected):
    return all(np.array_equal(a, b) for a, b in zip(found, expected, strict=True))


def test_cross_validation_and_grid_search_send_the_library_once(address, sample, sent):
    proteins = sample[:6]

    def work():
        options = {"groups": GROUPS, "cv": GroupKFold(3)}
        scores = cross_validate(DistanceMapRegressor(), proteins, scoring=contact_scorer(), **options)
        search = GridSearchCV(DistanceMapRegressor(), {"n_neighbors": [1, 2]}, cv=GroupKFold(3))
        numbers = [scores["test_mcc"], search.fit(proteins, groups=GROUPS).cv_results_["mean_test_score"]]
        ranking = [row.score for row in rank_properties(proteins, ["KYTJ820101", "CHOC760102"], groups=GROUPS)]
        return [*numbers, ranking, *cross_val_predict(DistanceMapRegressor(), proteins, **options)]

    expected = work()
    with on_cluster(address, proteins) as client, pytest.importorskip("distributed").get_task_stream(client) as stream:
        assert sent
        sent.clear()
        assert same_maps(work(), expected)
    assert not sent
    assert len({task["worker"] for task in stream.data}) == 2


def test_batch_prediction_sends_the_model_once(address, sample, sent, monkeypatch):
    monkeypatch.setattr("skaspf.core.samples._BATCH_CELLS", 1)
    model, queries = DistanceMapRegressor().fit(sample[:3]), [protein.sequence[:40] for protein in sample[3:13]]
    for _ in range(2):  # the same model may be shared again straight away
        with on_cluster(address, model):
            sent.clear()
            proteins, maps = zip(*stream_predict(model, queries), strict=True)
            trees = set(map_batches(lambda m, _: (os.getpid(), id(m.estimators_)), model, range(8)))
        assert [protein.sequence for protein in proteins] == queries and same_maps(maps, model.predict(queries))
        assert sample[0].id not in sent
        assert len(trees) == len(dict(trees)) and os.getpid() not in dict(trees)  # one set of trees in each worker


def test_leave_one_out_predict(address, sample):
    expected = leave_one_out_predict(DistanceMapRegressor(), sample[:6], GROUPS)
    with on_cluster(address) as client, pytest.importorskip("distributed").get_task_stream(client) as stream:
        assert same_maps(leave_one_out_predict(DistanceMapRegressor(), sample[:6], GROUPS), expected)
    assert stream.data


def test_a_cluster_of_one_thread_is_used():
    with local_cluster(n_workers=1, processes=True) as cluster, on_cluster(cluster):
        assert os.getpid() not in set(map_batches(lambda *_: os.getpid(), None, range(3)))


def test_a_scheduler_without_workers_gives_a_clear_error(monkeypatch):
    monkeypatch.setattr(_cluster, "_TIMEOUT", 0.5)
    with local_cluster(n_workers=0) as cluster, pytest.raises(ConnectionError, match="dask worker"):
        on_cluster(cluster.scheduler_address).__enter__()


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_stream_reads_only_a_little_ahead(n_jobs, sample):
    numbers = count()
    with on_cluster(None):
        assert list(islice(map_batches(pow, 2, numbers, n_jobs=n_jobs), 5)) == [1, 2, 4, 8, 16]
    assert next(numbers) <= 8
    model = DistanceMapRegressor().fit(sample[:2])
    _, distances = next(stream_predict(model, repeat(sample[2]), n_jobs=n_jobs))
    assert np.array_equal(distances, model.predict(sample[2:3])[0])
