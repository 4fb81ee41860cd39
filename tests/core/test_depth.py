import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import naive
from fd_core import FrozenRanks, RankMean, depth
from fd_core.kernels.ranks import median_and_mad

DEPTHS = {
    depth.modified_band_depth: naive.mbd,
    depth.modified_epigraph_index: naive.mei,
    depth.fraiman_muniz_depth: naive.fm,
    depth.total_variation_depth: naive.tvd,
}


@pytest.mark.parametrize("fast", DEPTHS)
@given(naive.samples(least=2, least_points=1))
def test_depths_match_naive_versions(fast, sample):
    Y, X, grid = sample
    w = naive.weights(grid)
    assert_allclose(fast(X, Y, argvals=grid), DEPTHS[fast](X, Y, w), atol=1e-12)
    assert_allclose(fast(Y, argvals=grid), DEPTHS[fast](Y, Y, w), atol=1e-12)
    assert_array_equal(fast(Y, argvals=grid), fast(Y.copy(), Y, argvals=grid))
    assert_array_equal(fast(Y, argvals=grid), fast(Y[:, ::-1], argvals=grid[::-1]))


@given(naive.samples())
def test_midranks_and_medians_match_naive_versions(sample):
    Y, X, _ = sample
    assert_array_equal(FrozenRanks(Y).midranks(X), naive.midranks(X, Y))
    median = np.median(Y, axis=0)
    assert_array_equal(median_and_mad(Y), [median, np.median(abs(Y - median), axis=0)])


AWKWARD_COLUMNS = {
    "neighbouring floats in two far groups": lambda rng, n: (
        rng.choice([-1e9, 1e9], n) + rng.integers(0, 4000, n) * 2.0**-23
    ),
    "a few near ties": lambda rng, n: rng.normal(size=n).round(3) + rng.integers(0, 3, n) * 1e-15,
    "signed zeros and subnormals": lambda rng, n: rng.choice([0.0, -0.0, 5e-324, -1e-310, 1], n),
    "every magnitude": lambda rng, n: rng.choice([-1, 1], n) * 10.0 ** rng.uniform(-300, 60, n),
    "descending": lambda rng, n: -np.arange(float(n)),
}


@pytest.mark.parametrize("column", AWKWARD_COLUMNS)
@pytest.mark.parametrize("n", [127, 128, 4096, 5000])
def test_ranks_are_exact_where_values_differ_in_their_last_bits(column, n):
    Y = AWKWARD_COLUMNS[column](np.random.default_rng(0), n)[:, None]
    ranks = FrozenRanks(Y, [RankMean("rank", np.ones(1))])
    assert_array_equal(ranks.columns[0], np.sort(Y[:, 0]))
    assert_allclose(ranks.own["rank"] * n + (n + 1) / 2, naive.midranks(Y, Y)[:, 0], atol=1e-8)


def test_counts_of_pairs_pass_32_bits():
    n = 100_000
    rank = np.arange(1.0, n + 1)
    expected = ((rank - 1) * (n - rank) + n - 1) / (n * (n - 1) / 2)
    assert_allclose(depth.modified_band_depth(np.c_[rank, rank]), expected, rtol=1e-12)


def test_a_reference_must_fit_the_curves():
    frame = pd.DataFrame(np.eye(3))
    with pytest.raises(ValueError, match="3 points a curve, but the reference has 2"):
        depth.modified_band_depth(frame, np.eye(2))
    with pytest.raises(ValueError, match="same order"):
        depth.modified_band_depth(frame[[2, 1, 0]], frame)
    with pytest.raises(ValueError, match="at least 2"):
        depth.modified_band_depth(frame, frame[:1])


@pytest.mark.parametrize("n", [256, 263, 3001])
@pytest.mark.parametrize("shape", ["normal", "skewed", "tied", "one value"])
def test_a_large_batch_gets_the_ranks_of_single_curves(n, shape):
    values = np.random.default_rng(n).normal(size=(2 * n, 1))
    bend = {"skewed": np.exp(5 * values), "tied": values.round(), "one value": 0 * values}
    values = bend.get(shape, values)
    Y, X = values[:n], np.vstack([values[n // 2 :], [[1e60], [-1e60]]])
    assert_array_equal(FrozenRanks(Y).midranks(X), naive.midranks(X, Y))


@pytest.mark.parametrize(
    ("fast", "slow"), [(depth.h_modal_depth, naive.h_modal), (depth.extremal_depth, naive.extremal)]
)
@given(naive.samples(least=2, least_points=1))
def test_depths_of_whole_curves_match_naive_versions(fast, slow, sample):
    Y, X, grid = sample
    w = naive.weights(grid)
    assert_allclose(fast(X, Y, argvals=grid), slow(X, Y, w), atol=1e-9)
    assert_allclose(fast(Y, argvals=grid), slow(Y, Y, w), atol=1e-9)


def test_modal_depth_over_many_tiles_and_far_from_the_centre():
    Y = np.random.default_rng(0).normal(size=(1100, 3))
    Y[::100] += 1e9
    expected = [np.exp(-((y - Y) ** 2).mean(axis=1) / 2).mean() for y in Y]
    assert_allclose(depth.h_modal_depth(Y, bandwidth=1), expected, atol=1e-8)
    assert_allclose(depth.h_modal_depth(Y.copy(), Y, bandwidth=1), expected, atol=1e-8)


def test_extremal_depth_over_many_batches():
    Y = np.random.default_rng(0).normal(size=(3000, 20)).cumsum(axis=1)
    levels = np.sort(-abs(2 * Y.argsort(axis=0).argsort(axis=0) - 2999))
    expected = (np.lexsort(levels.T[::-1]).argsort() + 1) / 3000
    assert_array_equal(depth.extremal_depth(Y), expected)
    assert_array_equal(depth.extremal_depth(Y.copy(), Y), expected)


def test_the_published_nox_outliers_have_the_least_modal_depth(load_curves):
    X = load_curves("poblenou_nox")
    assert set(X.index[depth.h_modal_depth(X).argsort()[:2]]) == {"2005-03-18", "2005-04-29"}
