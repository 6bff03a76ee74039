"""Settings for the tests, and for the examples in docstrings."""

import os
from importlib.util import find_spec

import pytest

import skaspf

HAS_ESM = all(map(find_spec, ("torch", "transformers", "safetensors")))
# These modules import PyTorch, so they cannot be searched for examples without it.
collect_ignore_glob = [] if HAS_ESM else ["skaspf/language/*", "skaspf/distogram/*"]

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

# doctest finds a class only in the module that it names, and these load on first use.
vars(skaspf).update({name: getattr(skaspf, name) for name in skaspf.__all__})


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep embeddings and downloads out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKASPF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_collection_modifyitems(items):
    """Leave out the examples that need the esm extra. Their classes are found under their public modules."""
    if not HAS_ESM:
        items[:] = [
            item for item in items if not item.name.endswith((".DistogramRegressor", ".LanguageModelClassifier"))
        ]
