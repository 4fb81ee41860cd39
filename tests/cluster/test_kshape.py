"""k-Shape, against the paper's formulas written out."""

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from fd_cluster import KShape
from fd_cluster.shape.sbd import SBD, unit_shapes


def naive_sbd(x, y):
    """The distance, and x shifted to match y, for z-normalised curves (n_channels, n_points)."""
    n = x.shape[1]
    products = sum(np.correlate(a, b, "full") for a, b in zip(x, y, strict=True))
    start = products.argmax() + 1
    shifted = np.pad(x, [(0, 0), (n, n)])[:, start : start + n]
    return 1 - products.max() / np.linalg.norm(x) / np.linalg.norm(y), shifted


def naive_shape(members):
    centred = members - members.mean(axis=1, keepdims=True)
    vector = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return zscore(vector * np.sign((centred @ vector).sum()))


def walks(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-1)


@pytest.mark.parametrize(("channels", "n_points"), [(1, 3), (1, 4), (1, 5), (3, 32), (2, 129)])
def test_distances_equal_the_naive_ones(channels, n_points):
    X, Y = walks(7, channels, n_points), walks(3, channels, n_points, seed=1)
    expected = [[naive_sbd(x, y)[0] for y in zscore(Y, axis=2)] for x in zscore(X, axis=2)]
    np.testing.assert_allclose(SBD(unit_shapes(X)).matrix(unit_shapes(Y)), expected, atol=1e-12)


@pytest.mark.parametrize(("channels", "n_points"), [(1, 70), (2, 16)])
def test_an_iteration_equals_the_naive_one(channels, n_points):
    X = zscore(walks(30, channels, n_points), axis=2)
    labels = np.array([np.argmin([naive_sbd(x, centre)[0] for centre in X[:2]]) for x in X])
    expected = []
    for cluster in range(2):
        members = np.array([naive_sbd(x, X[cluster])[1] for x in X[labels == cluster]])
        expected.append([naive_shape(members[:, channel]) for channel in range(channels)])
    given = X.transpose(0, 2, 1)
    model = KShape(2, init=given[:2], max_iter=1).fit(given)
    np.testing.assert_allclose(model.cluster_centers_.transpose(0, 2, 1), expected, atol=1e-5)


def test_level_amplitude_and_shift_do_not_matter_and_flat_curves_are_a_shape():
    rng, truth = np.random.default_rng(0), np.arange(60) % 3
    u = (np.linspace(0, 1, 90) - rng.uniform(0.3, 0.7, (60, 1))) / 0.05
    X = np.choose(truth[:, None], [np.exp(-(u**2)), u * np.exp(-(u**2)), 0 * u])
    X = X * rng.uniform(1, 50, (60, 1)) + rng.normal(0, 100, (60, 1))
    assert adjusted_rand_score(truth, KShape(3, random_state=0).fit_predict(X)) == 1


def test_too_few_shapes_get_a_warning():
    X = np.arange(1, 9)[:, None] * walks(20)
    with pytest.warns(ConvergenceWarning, match="distinct"):
        KShape(2, random_state=0).fit(X)
