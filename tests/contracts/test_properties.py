"""Seeded properties of every detector and clusterer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import naive
from fd_core import available, create
from fd_core.datasets import make_clusters, make_outliers

DETECTORS = [method.name for method in available("detector")]
CLUSTERERS = [method.name for method in available("clusterer")]


def labels(name, X, grid):
    settings = {"contamination": "auto"} if name in DETECTORS else {"random_state": 0}
    return create(name, argvals=grid, **settings).fit_predict(X)


@pytest.mark.parametrize("name", DETECTORS + CLUSTERERS)
@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([40, 150, 1500]), st.integers(1, 9))
def test_row_order_units_and_direction_change_no_label(name, seed, n, model):
    rng = np.random.default_rng(seed)
    X, _ = make_outliers(n, 24, model=model, random_state=rng)
    if name in CLUSTERERS:
        X, _ = make_clusters(n, 24, random_state=rng)
    grid, order = rng.uniform(0.5, 2, 24).cumsum(), rng.permutation(n)
    expected = labels(name, X, grid)
    assert_array_equal(labels(name, X[order], grid), expected[order])
    assert_array_equal(labels(name, X[:, ::-1], grid[::-1]), expected)
    assert_array_equal(labels(name, X, 60 * grid + 1990), expected)
    if name != "magnitude-shape":
        assert_array_equal(labels(name, X * 1e-3, grid), expected)


@pytest.mark.parametrize("name", DETECTORS)
@settings(max_examples=25)
@given(naive.samples(least=8), st.sampled_from([1e-60, 1, 1e55]))
def test_scores_are_finite_and_the_same_one_by_one(name, sample, unit):
    Y, X, grid = sample
    Y, X = Y * unit, np.vstack([X, X[0] + 1e9, 0 * X[0]]) * unit
    detector = create(name, argvals=grid)
    assert_array_equal(detector.fit_predict(Y), detector.predict(Y))
    scores = detector.score_samples(X)
    assert np.isfinite(scores).all()
    assert_array_equal(scores, [detector.score_samples([x])[0] for x in X])
