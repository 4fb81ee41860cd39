"""Each detector's statistics against a naive version, for reference curves and new ones."""

import numpy as np
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose, assert_array_equal

import naive
from fd_core import create
from fd_core.datasets import make_outliers
from fd_outlier import outliergram

NAIVE = {
    "outliergram": lambda X, Y, w: {"distance": naive.outliergram_distance(X, Y, w)},
    "tvdmss": lambda X, Y, w: {"mss": naive.mss(X, Y), "tvd": naive.tvd(X, Y, w)},
    "muod": naive.muod,
    "magnitude-shape": naive.magnitude_shape,
}


@pytest.mark.parametrize("method", NAIVE)
@given(naive.samples())
def test_statistics_match_naive_versions(method, sample):
    Y, X, grid = sample
    fitted = create(method, argvals=grid).fit(Y)
    for curves, found in (X, fitted.statistics(X)), (Y, fitted.training_.statistics):
        for name, expected in NAIVE[method](curves, Y, naive.weights(grid)).items():
            assert_allclose(found[name], expected, atol=1e-9)


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("n", [127, 128, 129, 300])
def test_shape_similarity_across_the_blocks_of_its_running_count(n, decimals):
    Y, new = np.random.default_rng(n).normal(size=(2, n, 4)).round(decimals)
    X = np.vstack([new, Y[:20], Y[:20] + 0.1, [[9, -9, 9, -9]]])
    assert_allclose(create("tvdmss").fit(Y).statistics(X)["mss"], naive.mss(X, Y), atol=1e-12)


@given(naive.samples(least=8))
def test_boxplot_matches_a_naive_version(sample):
    Y, X, _ = sample
    depth = naive.mbd(Y, Y, np.ones(Y.shape[1])).round(9)
    central = Y[np.argsort(-depth, kind="stable")[: -(-len(Y) // 2)]]
    low, high = central.min(0), central.max(0)
    assume((high > low).all())
    expected = (abs(X - (low + high) / 2) / (2 * (high - low))).max(1)
    assert_allclose(-create("boxplot").fit(Y).score_samples(X), expected)


def test_lrt_statistic_matches_a_naive_version():
    X, _ = make_outliers(40, 12, random_state=0)
    grid = np.arange(12.0) ** 2
    w = naive.weights(grid)
    kept = X[np.argsort(-naive.mbd(X, X, w))[:36]]
    expected = np.sqrt(((X - kept.mean(0)) / kept.std(0, ddof=1)) ** 2 @ w)
    assert_allclose(create("lrt", argvals=grid).fit(X).lrt_train_, expected)


def test_magnitude_shape_keeps_its_moments_and_scores_by_its_formula():
    X, _ = make_outliers(7000, 50, random_state=0)
    fitted = create("magnitude-shape", argvals=-np.arange(50)).fit(X + 1e6)
    assert_allclose(fitted.mu_ - 1e6, X.mean(0), atol=1e-8)
    assert_allclose(fitted.var_, X.var(0), atol=1e-8)
    assert_array_equal(fitted.score_samples(X + 1e6), -(fitted.mo_train_**2 + fitted.vo_train_**2))


@given(naive.samples(least=4))
def test_the_outliergrams_second_step_matches_a_naive_version(sample):
    Y, _, _ = sample
    # Without ties, in steps that a shift does not round.
    Y = np.round((Y + np.random.default_rng(0).random(Y.shape)) * 2**30) / 2**30
    w = np.full(Y.shape[1], 1 / Y.shape[1])
    assume((abs(naive.mei(Y, Y, w) - 0.5) > 1e-9).all())
    fitted = create("outliergram").fit(Y)
    for found in fitted.shifted_distance_train_, fitted.statistics(Y)["shifted_distance"]:
        assert_allclose(found, naive.shifted_distance(Y, w), atol=1e-12)


def test_the_second_step_finds_el_nino_of_1997(load_curves):
    X = load_curves("elnino")
    first, both = (set(X.index[outliergram(X, shift=s).by_kind["shape"]]) for s in (False, True))
    assert both - first == {1997}
