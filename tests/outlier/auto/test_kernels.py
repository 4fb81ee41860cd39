import numpy as np
import pytest
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.spatial.distance import cdist

from fd_outlier.auto import constants, differences, neighbours, texture


@pytest.fixture(params=[1, 2, 3, 7, 33, 100])
def X(request):
    return np.random.default_rng(request.param).normal(size=(37, request.param))


def test_cell_means_are_weighted_averages(X):
    weights = np.linspace(1, 3, X.shape[1])
    cells = neighbours.Cells.of(weights, 5)
    parts = np.split(np.arange(X.shape[1]), cells.edges[1:-1])
    expected = [np.average(X[:, part] - 2, axis=1, weights=weights[part]) for part in parts]
    np.testing.assert_allclose(cells.means(X, 2), np.transpose(expected))


def test_columns_match_numpy(X):
    columns = neighbours.Columns(X.T)
    np.testing.assert_allclose(columns.products(X), X @ X.T)
    np.testing.assert_allclose(columns.squared_distances(X), cdist(X, X, "sqeuclidean"))


def test_nearest_skips_a_column_and_prefers_the_first_of_a_tie(X):
    squares = cdist(X.round(), X.round(), "sqeuclidean")
    index, distance = neighbours.nearest(squares, 6, np.arange(len(X)))
    np.fill_diagonal(squares, np.inf)
    np.testing.assert_array_equal(index, squares.argsort(kind="stable")[:, :6])
    np.testing.assert_allclose(distance**2, np.sort(squares)[:, :6])
    mean = neighbours.mean_of_rows(X.astype(np.float32), index)
    np.testing.assert_allclose(mean, X[index].mean(axis=1), atol=1e-6)


def test_texture_codes_are_shares_above_quantiles():
    X = np.random.default_rng(0).normal(size=(31, 20))
    pairs = (X[:, 1:] + X[:, :-1]) / 2
    wide = pairs[:, 2:] - pairs[:, :-2]
    expected = []
    for signal in X, np.diff(X), np.diff(X, 2), wide, wide[:, 2:] - wide[:, :-2]:
        edges = np.rint(np.linspace(0, signal.shape[1], 4)).astype(int)
        for part in np.split(signal, edges[1:-1], axis=1):
            levels = np.sort(part, axis=None)[(np.array([1, 3, 5, 7, 9]) * part.size) // 10]
            expected += [(part > level).mean(axis=1) for level in levels]
    codes = texture.Texture.of(X, 0).codes(X)
    shares = np.transpose(expected)
    exact = 120 * (1 + np.sqrt(shares) - np.sqrt(1 - shares))
    np.testing.assert_allclose(codes[:, : len(expected)], exact, atol=1)
    squares = neighbours.CodeBook(codes).squared_distances(codes)
    np.testing.assert_array_equal(squares, cdist(codes, codes, "sqeuclidean"))


def test_a_straight_line_has_no_second_difference_on_an_uneven_grid():
    points = np.array([0.0, 1, 3, 7, 8])
    np.testing.assert_allclose(
        differences.SecondDifferences.on(points)(3 * points[None] + 1), 0, atol=1e-12
    )


def test_a_run_of_repeats_ends_at_a_change_a_gap_or_a_limit():
    repeats = differences.Repeats(np.arange(700.0).reshape(100, 7), 0, (0, np.nan), 0)
    X = np.array([[1, 1, 2, 2, 2, 3, 3], [4, 4, np.nan, 4, 4, 4, 4], [0, 0, 0, 0, 0, 1, 2]])
    np.testing.assert_allclose(repeats(X), (np.log(100) - 1) * np.array([2, 3, 0]))


def naive_usual(second, width):
    """Of each anchor's differences: the mean, the smoothed size and the logarithm in each cell."""
    cells = np.arange(width, second.shape[1], width)
    mean, size, log = (
        np.transpose([part.mean(axis=1) for part in np.split(values, cells, axis=1)])
        for values in (second, np.abs(second), np.log(np.abs(second) + 0.1))
    )
    for _ in range(2):
        size = uniform_filter1d(size, 3, mode="nearest")
    return mean, size, log


def naive_best_run(steps):
    totals = np.append(0, np.nancumsum(steps))
    return np.triu(totals - totals[:, None]).max()


@pytest.mark.parametrize(("size", "width"), [(15, 1), (16, 1), (512, 1), (515, 8), (2100, 16)])
def test_the_scan_finds_the_best_run_of_all(size, width):
    rng = np.random.default_rng(0)
    X, anchors = rng.normal(0, 2, (6, size + 2)), rng.normal(size=(70, size + 2))
    anchors[:9, 7] += 50
    X[0, 4:7], X[1, 3:12] = np.nan, -9
    near, of = (
        rng.integers(70, size=(6, 3)),
        differences.SecondDifferences.on(np.arange(size + 2.0)),
    )
    ties = 0.1 - constants.SMOOTH_FLOOR
    scan = differences.Roughness(of, anchors, np.arange(70), ties).scan(X, near, (-9, np.nan))[0]

    tables = naive_usual(of(anchors), width)
    mean, usual, log = (table[near].mean(axis=1) for table in tables)
    shared, cell, cap = 0, np.arange(size) // width, constants.SPIKE_CAP
    if width > 1:
        excess = (np.abs(of(anchors)) - cap * tables[1][:, cell]).clip(0)
        shared, log = np.sort(excess, axis=0)[:-1].mean(axis=0), minimum_filter1d(log, 3)
    times = np.abs(of(X) - mean[:, cell]) / (usual[:, cell] + shared + constants.RESOLUTION + ties)
    np.testing.assert_allclose(scan[0], np.nanmax(times, axis=1), rtol=1e-5)
    rough = times.clip(max=cap) - constants.ROUGH_DRIFT
    smooth = log[:, cell] - np.log(np.abs(of(X)) + 0.1) - constants.SMOOTH_DRIFT
    smooth[(X[:, 1:-1] == -9) & (smooth > 0)] = 0
    for steps, found in (rough, scan[1]), (smooth, scan[2]):
        np.testing.assert_allclose(found, [naive_best_run(row) for row in steps], rtol=1e-4)
