"""Work spread over a Dask cluster, and predictions streamed in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from skaspf.core import samples
from skaspf.core.protein import Protein

T = TypeVar("T")

_TIMEOUT = 10  # seconds to wait for a scheduler, and then for its first worker


@contextmanager
def on_cluster(scheduler: Any, *shared: Any) -> Iterator[Any]:
    """Send joblib's work, and so scikit-learn's, to a Dask cluster.

    Parameters
    ----------
    scheduler : str, distributed.Client, cluster or None
        The scheduler's address, such as ``"tcp://127.0.0.1:8786"``, or what you have already opened, which stays
        open. With None nothing changes, and the work runs here.
    *shared : objects
        Sent to each worker once, rather than with every task that is passed them: your list of proteins, the list of
        targets if there is one, or a fitted estimator. Pass the very same objects on, and do not change them.

    Yields
    ------
    distributed.Client or None

    Examples
    --------
    >>> with on_cluster("tcp://127.0.0.1:8786", proteins):  # doctest: +SKIP
    ...     scores = cross_validate(DistanceMapRegressor(), proteins, groups=groups, cv=GroupKFold())
    """
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(
            'a cluster needs Dask; install it with: pip install ".[dask]" in a checkout of skaspf'
        ) from None

    with ExitStack() as stack:
        try:
            is_open = isinstance(scheduler, Client)
            client = scheduler if is_open else stack.enter_context(Client(scheduler, timeout=_TIMEOUT))
            client.wait_for_workers(1, timeout=_TIMEOUT)
        except OSError as error:
            raise ConnectionError(
                f"no Dask scheduler with a worker answers at {scheduler} ({error}); "
                "start them with 'dask scheduler' and 'dask worker ADDRESS'"
            ) from None
        with parallel_config("dask", n_jobs=-1, client=client, scatter=list(shared) or None):
            # joblib runs everything in this process if a backend has one thread, however much better that worker is.
            backend = get_active_backend()[0]
            count_threads = backend.effective_n_jobs
            backend.effective_n_jobs = lambda n_jobs: max(count_threads(n_jobs), 2)
            yield client


def map_batches(
    function: Callable[[Any, Any], T], estimator: Any, batches: Iterable[Any], *, n_jobs: int | None = None
) -> Iterator[T]:
    """Yield ``function(estimator, batch)`` for each batch, in order, holding only a few batches at a time.

    Inside `on_cluster` the batches run on the cluster; name the estimator there, so that it is sent once. Otherwise
    `n_jobs` threads share the estimator.

    >>> list(map_batches(str.join, "-", ["AB", "CD"], n_jobs=2))
    ['A-B', 'C-D']
    """
    batches = iter(batches)
    with parallel_config(prefer="threads"):
        if n_jobs is None:
            n_jobs = get_active_backend()[1]
        workers, parallel = effective_n_jobs(n_jobs), Parallel(n_jobs, batch_size=1)
    # In rounds, because joblib's own generator runs ahead of a slow consumer without bound.
    with parallel:
        while current := list(islice(batches, 1 if workers == 1 else 2 * workers)):
            yield from parallel(delayed(function)(estimator, batch) for batch in current)


def stream_predict(estimator: Any, X: Iterable[Any], *, n_jobs: int | None = None) -> Iterator[tuple[Protein, Any]]:
    """Yield each protein of `X` with its prediction, in order and in constant memory.

    Parameters
    ----------
    estimator : fitted estimator
        Any whose samples are proteins.
    X : iterable of Protein, sequences or Biopython records
        Read as it is needed, so `skaspf.io.iter_sequences` of any file will do.
    n_jobs : int, optional
        How many batches run at once; by default one, or inside `on_cluster` as many as the cluster can.

    Examples
    --------
    >>> from skaspf import DistanceMapRegressor
    >>> from skaspf.datasets import load_sample
    >>> model = DistanceMapRegressor().fit(load_sample()[:2])
    >>> [(protein.id, distances.shape) for protein, distances in stream_predict(model, ["MKTAYIAKQR"])]
    [('sequence_1', (10, 10))]
    """
    for results in map_batches(_predict, estimator, samples.batches(X), n_jobs=n_jobs):
        yield from results


def _predict(estimator: Any, batch: list[Protein]) -> list[tuple[Protein, np.ndarray]]:
    return list(zip(batch, estimator.predict(batch), strict=True))
