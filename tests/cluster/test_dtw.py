"""DTW and DTW k-means, against a naive table and dtaidistance."""

import signal
import threading

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fd_cluster import DTWKMeans, dtw_distance, pairwise_dtw
from fd_cluster.shape.dtw import DTW
from fd_core import parallel


def naive_dtw(x, y, radius):
    """The distance and the path, for curves of shape (n_points, n_channels)."""
    n, m = len(x), len(y)
    table = np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0
    for i in range(n):
        for j in range(m):
            if -radius - max(0, n - m) <= j - i <= radius + max(0, m - n):
                before = min(table[i, j], table[i, j + 1], table[i + 1, j])
                table[i + 1, j + 1] = ((x[i] - y[j]) ** 2).sum() + before
    path, i, j = [], n, m
    while i:
        path.append((i - 1, j - 1))
        i, j = min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=table.__getitem__)
    return table[n, m] ** 0.5, path


def walks(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=1)


def blocks(X):
    return np.ascontiguousarray(X.transpose(0, 2, 1))


@pytest.mark.parametrize("window", [0, 0.2, 1])
@pytest.mark.parametrize(("n", "m", "channels"), [(1, 1, 1), (10, 10, 1), (6, 15, 3), (10, 1, 2)])
def test_distances_equal_the_naive_table(n, m, channels, window):
    X, Y = walks(7, n, channels), walks(5, m, channels, seed=1)
    expected = [[naive_dtw(x, y, int(window * max(n, m)))[0] for y in Y] for x in X]
    np.testing.assert_allclose(pairwise_dtw(X, Y, window=window), expected, rtol=1e-12)
    assert dtw_distance(Y[2], X[3], window=window) == pairwise_dtw(X, Y, window=window)[3, 2]


@pytest.mark.parametrize("n", [1, 2, 9, 10])
def test_one_set_gives_the_matrix_of_two(n):
    X = walks(n, 12)
    np.testing.assert_array_equal(pairwise_dtw(X), pairwise_dtw(X, X.copy()))


@pytest.mark.parametrize(("window", "radius"), [(0, 0), (0.29, 29), (1, 100)])
def test_distances_equal_dtaidistances(window, radius):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    for X, Y in [(walks(9, 100, 1),) * 2, (walks(4, 100, 3), walks(4, 70, 3, seed=1))]:
        # Its window counts the diagonal.
        expected = [[peer.distance_fast(x, y, window=radius + 1) for y in Y] for x in X]
        np.testing.assert_allclose(pairwise_dtw(X, Y, window=window), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("n_curves", "n_points", "radius"), [(35, 9, 2), (4, 70, 20), (4, 40, 39)])
def test_a_barycentre_step_averages_along_the_naive_paths(n_curves, n_points, radius):
    # Rounding makes ties between paths.
    X, centres = walks(n_curves, n_points, 2).round(), walks(2, n_points, 2, seed=1).round()
    labels = np.arange(n_curves) % 2
    sums, counts = np.zeros_like(centres), np.zeros_like(centres)
    for x, label in zip(X, labels, strict=True):
        for i, j in naive_dtw(x, centres[label], radius)[1]:
            sums[label, j] += x[i]
            counts[label, j] += 1
    found = DTW(blocks(X), radius, barycentre_steps=1).average(blocks(centres), labels)
    np.testing.assert_allclose(found, blocks(sums / counts), atol=1e-12)


def test_lb_keogh_equals_its_definition():
    X, Y = blocks(walks(6, 45, 2)), blocks(walks(3, 45, 2, seed=1))
    bands = [Y[..., max(0, t - 4) : t + 5] for t in range(45)]
    low, high = (np.stack([f(band, axis=2) for band in bands], axis=2) for f in (np.min, np.max))
    gaps = X[:, None] - X[:, None].clip(low, high)
    np.testing.assert_allclose(DTW(X, 4).lower_bounds(Y), np.linalg.norm(gaps, axis=(2, 3)))


def test_peaks_that_come_early_or_late_are_grouped_by_their_form():
    rng, t, truth = np.random.default_rng(0), np.linspace(0, 1, 80), np.arange(60) % 2
    at = rng.uniform(0.3, 0.5, (60, 1))
    X = np.exp(-(((t - at) / 0.02) ** 2)) + truth[:, None] * np.exp(-(((t - at - 0.2) / 0.02) ** 2))
    X += rng.normal(0, 0.03, X.shape)
    model = DTWKMeans(2, window=0.25, random_state=0).fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    expected = pairwise_dtw(X, model.cluster_centers_, window=0.25)
    np.testing.assert_allclose(model.transform(X), expected)


def test_a_channel_that_all_curves_share_is_kept_in_the_centres():
    X = walks(20, 15, 2)
    X[..., 1] = np.arange(15)
    centres = DTWKMeans(2, random_state=0).fit(X).cluster_centers_
    np.testing.assert_array_equal(centres[..., 1], X[:2, :, 1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dtw_distance([1, 2], [1, 2], window=5), r"window must be a number in \[0, 1\]"),
        (lambda: dtw_distance(1, [1, 2]), "x must have the shape"),
        (lambda: dtw_distance([1, np.nan], [1, 2]), "NaN"),
        (lambda: pairwise_dtw(walks(2, 5, 2), walks(2, 5)), "same number of channels"),
        (lambda: DTWKMeans(2).fit(walks(3, 20_000)), "Narrow the window"),
        (lambda: DTWKMeans(2, init=walks(3, 5)).fit(walks(4, 5)), r"shape \(2, 5\)"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("n_pairs", [1, 33])
def test_ctrl_c_stops_a_pair_of_long_curves_in_every_thread(monkeypatch, n_pairs):
    monkeypatch.setattr(parallel, "thread_count", lambda: 2)
    X = np.zeros((n_pairs, 100_000))
    finished, measure = [], DTW._measure
    monkeypatch.setattr(DTW, "_measure", lambda *given: finished.append(measure(*given)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            pairwise_dtw(X, X[:1] + 1)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert not finished
