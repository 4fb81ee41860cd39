"""Every estimator over curves gives one result under threads and fork."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from fd_core import available, create
from fd_core.datasets import make_outliers

NAMES = [method.name for method in available() if method.kind != "thresholder"]
# Large enough for the kernels to use threads.
X, _ = make_outliers(12_000, 96, model=9, random_state=0)


def result(name):
    estimator = create(name)
    quick = {"random_state": 0}
    if name in ("dtw-kmeans", "elastic", "kshape"):
        quick |= {"max_iter": 2, "n_init": 1}
    estimator.set_params(**{key: quick[key] for key in quick.keys() & estimator.get_params()})
    estimator.fit(X)
    method = next(m for m in ["score_samples", "transform", "predict"] if hasattr(estimator, m))
    return getattr(estimator, method)(X[:3000])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("name", NAMES)
def test_the_same_result_on_any_threads_and_after_fork(name):
    expected = result(name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(result, [name]).get(timeout=120), expected)
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(result, [name, name]):
            assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
    with threadpool_limits(1):
        assert_allclose(result(name), expected, rtol=1e-9, atol=1e-9)
