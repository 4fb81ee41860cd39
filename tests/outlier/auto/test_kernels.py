import numpy as np
import pytest
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.spatial.distance import cdist

from fd_outlier.auto import bends, neighbours, texture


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
        edges = np.rint(np.linspace(0, signal.shape[1], 6)).astype(int)
        for part in np.split(signal, edges[1:-1], axis=1):
            levels = np.sort(part, axis=None)[(np.array([1, 3, 5, 7, 9]) * part.size) // 10]
            expected += [(part > level).mean(axis=1) for level in levels]
    codes = texture.Texture.of(X, 0).codes(X)
    shares = np.transpose(expected)
    exact = 120 * (1 + np.sqrt(shares) - np.sqrt(1 - shares))
    np.testing.assert_allclose(codes[:, : len(expected)], exact, atol=1)
    squares = neighbours.CodeBook(codes).squared_distances(codes)
    np.testing.assert_array_equal(squares, cdist(codes, codes, "sqeuclidean"))


def test_a_straight_line_has_no_bend_on_an_uneven_grid():
    points = np.array([0.0, 1, 3, 7, 8])
    np.testing.assert_allclose(bends.Bends.on(points)(3 * points[None] + 1), 0, atol=1e-12)


def test_contrasts_tell_level_amplitude_and_timing_apart():
    t = np.arange(200) * np.pi / 50
    X = np.array([np.sin(t) + 2, 3 * np.sin(t), np.sin(t + 0.5)])
    typical = np.tile(np.sin(t), (3, 1)).astype(np.float32)
    found = neighbours.contrasts(X, typical, np.full(200, 1 / 200), 1)
    np.testing.assert_allclose(found.level, [2, 0, 0], atol=1e-6)
    np.testing.assert_allclose(found.amplitude / found.typical_amplitude, [1, 3, 1], atol=1e-6)
    np.testing.assert_allclose(found.misfit / 2**0.5, [0, 1, np.sin(0.25)], atol=1e-6)
    np.testing.assert_allclose(found.timing, [0, 0, found.misfit[2]], atol=0.02)


def test_a_run_of_repeats_bridges_a_step_if_that_pays():
    X = np.array([[1.0, 1, 1, 2, 2, 2, 3], [1, 1, 2, 3, 4, 4, 4]])
    found = bends.scan_repeats(X, np.full(6, 3.0), 0, 2)
    np.testing.assert_array_equal(found, [[10, 0, 4], [6, 4, 5]])


def naive_usual(bend, width):
    """Of each anchor's bends: the mean, the smoothed size and the logarithm in each cell."""
    cells = np.arange(width, bend.shape[1], width)
    mean, size, log = (
        np.transpose([part.mean(axis=1) for part in np.split(values, cells, axis=1)])
        for values in (bend, np.abs(bend), np.log(np.abs(bend) + 0.1))
    )
    for _ in range(2):
        size = uniform_filter1d(size, 3, mode="nearest")
    return mean, size, log


def naive_best_run(steps):
    totals = np.append(0, steps.cumsum())
    sums = np.triu(totals[1:] - totals[:-1, None])
    return (sums.max(), *np.unravel_index(sums.argmax(), sums.shape)) if sums.max() else (0, 0, 0)


@pytest.mark.parametrize(("size", "width"), [(15, 1), (16, 1), (512, 1), (515, 8), (2100, 16)])
def test_the_scan_finds_the_best_run_of_all(size, width):
    rng = np.random.default_rng(0)
    X, anchors = rng.normal(0, 2, (6, size + 2)), rng.normal(size=(70, size + 2))
    anchors[:9, 7] += 50
    near, of = rng.integers(70, size=(6, 3)), bends.Bends.on(np.arange(size + 2.0))
    scan = bends.UsualBends(of, anchors, np.arange(70), 0.1, 0.2).scan(X, near, 3, (1.5, 0.5))

    tables = naive_usual(of(anchors), width)
    mean, usual, log = (table[near].mean(axis=1) for table in tables)
    shared, cell = 0, np.arange(size) // width
    if width > 1:
        excess = (np.abs(of(anchors)) - 4 * tables[1][:, cell]).clip(0)
        shared, log = np.sort(excess, axis=0)[:-1].mean(axis=0), minimum_filter1d(log, 3)
    times = np.abs(of(X) - mean[:, cell]) / (usual[:, cell] + shared + 0.2)
    np.testing.assert_allclose(scan.spike, times.max(axis=1), rtol=1e-5)
    np.testing.assert_array_equal(scan.spike_at, times.argmax(axis=1))
    rough, smooth = times.clip(max=3) - 1.5, log[:, cell] - np.log(np.abs(of(X)) + 0.1) - 0.5
    for steps, found in (rough, scan[2:5]), (smooth, scan[5:]):
        best = [naive_best_run(row.astype(float)) for row in steps]
        np.testing.assert_allclose(np.transpose(found), best, rtol=1e-4)
