import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

from skaspf import DistanceMapRefiner, DistanceMapRegressor, TemplateRegressor
from skaspf.core.map_estimator import MapRegressor
from skaspf.core.samples import object_array
from skaspf.datasets import sample_paths
from skaspf.geometry import map_violations, predict_models, tm_score
from skaspf.metrics import distance_mae, map_scorer
from skaspf.preprocessing import ProteinLoader


class PartlyWrong(MapRegressor):
    """Looks at the query's structure, gets three pairs in four wrong, and knows which."""

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def predict_error(self, X):
        return object_array(np.where(np.add.outer(*[np.arange(len(p))] * 2) % 4, 30, 0.3) for p in X)

    def predict(self, X):
        return object_array(
            np.where(errors < 1, p.distance_map(), 15) for p, errors in zip(X, self.predict_error(X), strict=True)
        )

    def predict_contacts(self, X):
        return object_array((distances < 8).astype(np.float32) for distances in self.predict(X))


@pytest.fixture(scope="module")
def refiner(sample):
    return DistanceMapRefiner(DistanceMapRegressor(), n_starts=1).fit(sample[7:])


def test_the_papers_maps_become_physical_and_more_accurate(sample, refiner):
    raw, refined = refiner.estimator_.predict(sample[:5]), refiner.predict(sample[:5])
    assert min(map_violations(distances).embedding for distances in raw) > 3
    assert max(max(map_violations(distances)) for distances in refined) < 0.02
    assert distance_mae(sample[:5], refined) < 0.85 * distance_mae(sample[:5], raw)


def test_distances_are_trusted_as_far_as_the_estimator_trusts_them(sample):
    assert tm_score(predict_models(PartlyWrong().fit(sample), sample[:1])[0], sample[0]) > 0.9


def test_contact_probabilities_pass_through_if_there_are_any(sample, refiner):
    assert not hasattr(refiner, "predict_contacts")
    contacts = (
        DistanceMapRefiner(make_pipeline(ProteinLoader(), PartlyWrong())).fit(sample).predict_contacts(sample[:1])
    )
    np.testing.assert_array_equal(contacts[0], PartlyWrong().predict_contacts(sample[:1])[0])


def test_a_template_can_be_excluded(sample):
    query, inner = sample[0], TemplateRegressor().fit(sample[:3])
    refiner = DistanceMapRefiner(inner, n_starts=1)
    copied, guessed = (distance_mae(query, refiner.predict(query, exclude=ids)) for ids in ([], [query.id]))
    assert guessed > 2 * copied
    assert refiner.predict_confidence(query, exclude=query) == inner.predict_confidence(query, exclude=query)


def test_an_iterator_of_ids_is_excluded_for_every_protein(sample):
    query, refiner = sample[0], DistanceMapRefiner(TemplateRegressor().fit(sample[:3]), n_starts=1)
    np.testing.assert_array_equal(*refiner.predict([query, query], exclude=iter([query.id])))


def test_it_is_ready_when_its_estimator_is(sample, refiner):
    with pytest.raises(NotFittedError):
        DistanceMapRefiner(DistanceMapRegressor()).predict(sample[:1])
    unfitted = DistanceMapRefiner(refiner.estimator_, n_starts=1)
    np.testing.assert_array_equal(unfitted.predict(sample[:1])[0], refiner.predict(sample[:1])[0])


def test_results_do_not_depend_on_batch_jobs_or_reload(sample, refiner):
    together = pickle.loads(pickle.dumps(refiner)).set_params(n_jobs=2).predict(sample[:2])
    np.testing.assert_array_equal(together[1], refiner.predict([sample[1].sequence])[0])


def test_cross_validation_and_nested_search_from_paths():
    paths = sample_paths()[:4]
    pipeline = make_pipeline(ProteinLoader(), DistanceMapRefiner(DistanceMapRegressor(), n_starts=1))
    grid = {"distancemaprefiner__estimator__n_neighbors": [1, 3]}
    search = GridSearchCV(pipeline, grid, scoring=map_scorer("neg_mae"), cv=2, error_score="raise").fit(paths)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    maps = cross_val_predict(pipeline, paths, cv=2)
    assert maps.shape == (4,)
    assert len(predict_models(search, paths[:1])[0]) == len(maps[0])
