import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from fd_cluster import FunctionalKMeans
from fd_core import Grid
from fd_core.datasets import make_clusters


def overlapping(n, p, k=8, seed=0):
    return make_clusters(n, p, n_clusters=k, separation=1.2, random_state=seed)[0]


def assert_fixed_point(model, X):
    squares = ((X[:, None] - model.cluster_centers_) ** 2).mean(axis=2)
    assert_array_equal(model.labels_, squares.argmin(axis=1))
    means = [X[model.labels_ == j].mean(axis=0) for j in range(model.n_clusters)]
    assert_allclose(model.cluster_centers_, means, atol=1e-11)
    assert_allclose(model.transform(X), np.sqrt(squares), atol=1e-12)
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum())
    assert model.score(X) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize(("p", "k"), [(3, 2), (12, 5), (30, 8), (47, 11)])
@pytest.mark.parametrize("max_iter", [3, 300])
def test_same_start_gives_scikit_learns_result_on_the_weighted_data(p, k, max_iter):
    rng = np.random.default_rng(p)
    X, t, weights = overlapping(900, p, k), np.sort(rng.random(p)), rng.uniform(0.1, 3, 900)
    root = np.sqrt(Grid.of(t, p).weights)
    ours = FunctionalKMeans(k, init=X[:k], argvals=t, tol=0, max_iter=max_iter)
    theirs = KMeans(k, init=X[:k] * root, n_init=1, tol=0, max_iter=max_iter)
    ours.fit(X, sample_weight=weights)
    theirs.fit(X * root, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_ * root, theirs.cluster_centers_, atol=1e-10)
    assert (ours.n_iter_, ours.inertia_) == (theirs.n_iter_, pytest.approx(theirs.inertia_))


@pytest.mark.parametrize("n", [100, 3000, 20_000])
def test_ends_at_a_fixed_point_as_good_as_scikit_learns(n):
    X = make_clusters(n, 13, n_clusters=8, separation=1.6, random_state=0)[0]
    model = FunctionalKMeans(8, random_state=0, tol=0, max_iter=500).fit(X)
    assert_fixed_point(model, X)
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    assert model.inertia_ <= 1.005 * KMeans(8, n_init=10, random_state=0).fit(X).inertia_ / 13


def test_three_distant_curves_among_very_many_get_their_centre():
    X = np.random.default_rng(0).normal(size=(60_000, 4))
    X[[5, 777, 40_000]] += 300
    for seed in range(5):
        labels = FunctionalKMeans(2, random_state=seed).fit_predict(X)
        assert np.flatnonzero(labels).tolist() == [5, 777, 40_000]


def test_a_fill_value_costs_the_other_curves_no_digits():
    X, y = make_clusters(random_state=0)
    X[7] = 1e20
    model = FunctionalKMeans(4, random_state=0).fit(X)
    assert len(set(zip(np.delete(y, 7), np.delete(model.labels_, 7), strict=True))) == 3
    assert_allclose(model.cluster_centers_[0], X[model.labels_ == 0].mean(axis=0), atol=1e-11)


def test_an_empty_cluster_is_refilled():
    X = overlapping(200, 10, 3)
    model = FunctionalKMeans(3, init=[X[0], X[1], X[2] + 1e3]).fit(X)
    assert_fixed_point(model, X)


@pytest.mark.parametrize("k", range(2, 9))
def test_default_is_within_two_percent_of_200_starts_on_spanish_stations(k, load_curves):
    X = load_curves("spanish_temperature").to_numpy()
    best = min(
        KMeans(k, n_init=200, random_state=0).fit(X).inertia_ / X.shape[1],
        FunctionalKMeans(k, n_init=200, random_state=0).fit(X).inertia_,
    )
    found = np.array([FunctionalKMeans(k, random_state=seed).fit(X).inertia_ for seed in range(20)])
    assert (found <= 1.02 * best).sum() >= 18


@pytest.mark.parametrize(("n", "p"), [(5000, 100), (50_000, 40)])
def test_memory_stays_within_a_copy_and_a_table(n, p):
    X = overlapping(n, p)
    tracemalloc.start()
    FunctionalKMeans(8, n_init=2, random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes + n * 8 * 8


@pytest.mark.parametrize("init", ["k-means++", np.zeros((2, 10)), np.full((3, 10), np.nan)])
def test_a_bad_start_is_refused(init):
    with pytest.raises(ValueError, match=r"init must be .* shape \(3, 10\)"):
        FunctionalKMeans(init=init).fit(overlapping(20, 10))


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match=r"sample_weight .* row 2"):
        FunctionalKMeans(2).fit(np.eye(3), sample_weight=[1, 1, weight])


def test_make_clusters_has_the_stated_separation():
    X, y = make_clusters(6000, 20, n_clusters=3, separation=2.5, random_state=0)
    means = np.array([X[y == j].mean(axis=0) for j in range(3)])
    assert_allclose(np.sqrt(((means - np.roll(means, 1, 0)) ** 2).mean(axis=1)), 2.5, rtol=0.03)
    assert (X - means[y]).var() == pytest.approx(1, rel=0.05)


def test_one_start_finds_eight_separate_groups_among_many_curves():
    X, y = make_clusters(4000, 30, n_clusters=8, separation=2.5, random_state=0)
    for seed in range(20):
        labels = FunctionalKMeans(8, n_init=1, random_state=seed).fit_predict(X)
        assert adjusted_rand_score(labels, y) > 0.95


@pytest.mark.parametrize("far", [0, 1e9])
def test_long_curves_get_the_same_clusters_in_their_own_span(far, monkeypatch):
    X, t = overlapping(60, 400), np.linspace(1, 2, 400) ** 3
    X[0] += far
    X[1] = X[2]
    model = FunctionalKMeans(7, argvals=t, random_state=0)
    weights = np.arange(60) % 4
    weights[0] = 1
    labels, inertia = model.fit(X, sample_weight=weights).labels_, model.inertia_
    monkeypatch.setattr("fd_cluster.kmeans.starts._SPAN_PAYS", 0)
    assert_array_equal(model.fit(X, sample_weight=weights).labels_, labels)
    assert model.inertia_ == pytest.approx(inertia)


def test_a_large_array_of_any_form_is_labelled_in_runs():
    X = overlapping(9000, 50).astype(np.float32)
    model = FunctionalKMeans(8, random_state=0).fit(X)
    assert_array_equal(model.predict(np.asfortranarray(X)), model.labels_)
    X[8000, 3] = X[8999, 0] = np.nan
    with pytest.raises(ValueError, match="row 8000, column 3"):
        model.predict(X)
