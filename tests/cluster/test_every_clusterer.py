import itertools
import multiprocessing
import pickle
import signal
import threading
import time

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fd_cluster import FunctionalGMM, FunctionalKMeans, FuzzyFunctionalCMeans
from fd_cluster.kmeans import starts
from fd_cluster.kmeans.starts import lloyd_steps
from fd_core import parallel
from fd_core.data import storage
from fd_core.datasets import make_clusters
from fd_core.preprocessing import BSplineSmoother

CLUSTERERS = [FunctionalKMeans, FuzzyFunctionalCMeans, FunctionalGMM]
X, Y = make_clusters(120, 22, separation=2, random_state=0)
MANY = make_clusters(17_000, 9, separation=1.8, random_state=0)[0]


@pytest.fixture(params=CLUSTERERS)
def model(request):
    return request.param(random_state=0)


@parametrize_with_checks([clusterer() for clusterer in CLUSTERERS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_pipelines_and_searches_need_no_scorer(model):
    pipeline = Pipeline([("smoother", BSplineSmoother()), ("clusterer", model)])
    assert adjusted_rand_score(pipeline.fit_predict(X), Y) > 0.8
    assert np.isfinite(cross_val_score(pipeline, X, cv=3)).all()
    search = GridSearchCV(pipeline, {"clusterer__n_clusters": [1, 3]}, cv=3)
    search.fit(MANY[:900])
    assert search.best_params_ == {"clusterer__n_clusters": 3}


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1e60, 0)])
def test_units_change_no_label(model, scale, offset):
    moved = clone(model).fit(X * scale + offset)
    assert_array_equal(moved.labels_, model.fit_predict(X))
    assert_array_equal(moved.predict(X * scale + offset), moved.labels_)
    assert_allclose((moved.cluster_centers_ - offset) / scale, model.cluster_centers_, atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*centres merge")
@pytest.mark.parametrize("curves", [X, np.round(X), MANY], ids=["few", "rounded", "many"])
def test_row_order_changes_no_label(model, curves):
    model.set_params(n_clusters=3 if curves is MANY else 6, n_init=2)
    order = np.random.default_rng(0).permutation(len(curves))
    assert_array_equal(model.fit_predict(curves[order]), model.fit_predict(curves)[order])


def test_a_descending_grid_equals_the_ascending(model):
    t = 1000 + np.arange(22.0) ** 2
    down = clone(model).set_params(argvals=t[::-1]).fit(X[:, ::-1])
    model.set_params(argvals=t).fit(X)
    assert_array_equal(down.cluster_centers_[:, ::-1], model.cluster_centers_)


def test_each_channel_counts_on_its_own_scale(model):
    (A, a), (B, b) = (make_clusters(200, 12, n_clusters=2, random_state=s) for s in (1, 2))
    curves = np.stack([A * 1e6, B * 1e-6, np.full_like(A, 0.1)], axis=2)
    model.set_params(n_clusters=4).fit(curves)
    assert adjusted_rand_score(model.labels_, 2 * a + b) > 0.97
    assert_array_equal(model.predict(curves), model.labels_)
    assert model.cluster_centers_.shape == (4, 12, 3)
    assert_allclose(model.cluster_centers_[..., 2], 0.1)
    if not hasattr(model, "bic"):
        gaps = (curves[:, None] - model.cluster_centers_)[..., :2] ** 2
        expected = (gaps.mean(axis=2) / curves[..., :2].var(axis=0).mean(axis=0)).sum(axis=2)
        assert_allclose(model.transform(curves) ** 2, expected)


@pytest.mark.parametrize("copies", [10, 20_000])
@pytest.mark.parametrize(("distinct", "said"), [(1, "one distinct curve"), (2, "2 distinct")])
def test_too_few_distinct_curves(model, copies, distinct, said):
    curves = np.tile(X[:distinct], (copies, 1))
    with pytest.raises(ValueError, match=said):
        model.fit(curves)
    assert len(set(model.set_params(n_clusters=distinct).fit_predict(curves))) == distinct


@pytest.mark.parametrize("name", ["n_clusters", "max_iter", "n_init", "tol"])
def test_bad_parameters_are_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.set_params(**{name: -1}).fit(X)


@pytest.mark.parametrize(
    ("curves", "chunks"),
    [(X[:40], 1), (X, ((1, 100, 19), (22,))), (X, (50, 5)), (MANY, ((1, 9999, 7000), (9,)))],
    ids=["single rows", "uneven", "cut columns", "many"],
)
def test_any_blocks_give_the_fit_in_memory(model, curves, chunks, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "VALUES_PER_BLOCK", curves.size // 7)
    np.save(tmp_path / "X.npy", curves)
    lazy = da.from_array(curves, chunks=chunks)
    weighted = {} if hasattr(model, "bic") else {"sample_weight": np.arange(len(curves)) % 3}
    model.fit(curves, **weighted)
    for stored in (lazy, np.load(tmp_path / "X.npy", mmap_mode="r")):
        other = clone(model).fit(stored, **weighted)
        assert_allclose(other.cluster_centers_, model.cluster_centers_, rtol=0, atol=1e-9)
        assert_array_equal(other.labels_, model.labels_)
        assert other.score(stored) == pytest.approx(model.score(curves), rel=1e-9)
    assert isinstance(model.predict(lazy), da.Array)
    assert_array_equal(model.predict(lazy), model.labels_)


def centres_of(model):
    return model.fit(MANY).cluster_centers_


def test_threads_fork_and_pickle_change_no_bit(model, monkeypatch):
    monkeypatch.setattr(parallel, "thread_count", lambda: 1)
    expected = centres_of(model)
    monkeypatch.setattr(parallel, "thread_count", lambda: 2)
    monkeypatch.setattr(parallel, "_WORTH_THREADS", 0)
    assert_array_equal(centres_of(clone(model)), expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(MANY), model.labels_)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(centres_of, [clone(model)]).get(60), expected)


def test_ctrl_c_reaches_the_starts_that_are_running(model, monkeypatch):
    calls, stopped = itertools.count(), []

    def steps(partition, stop, cancelled):
        if next(calls) == 0:
            time.sleep(0.1)  # lets the main thread queue every start
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stopped.append(cancelled.wait(30))
        return lloyd_steps(partition, stop, cancelled)

    monkeypatch.setattr(parallel, "thread_count", lambda: 2)
    monkeypatch.setattr(starts, "lloyd_steps", steps)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_clusters=8, n_init=200).fit(MANY)
    assert all(stopped)
    assert len(stopped) < 100
