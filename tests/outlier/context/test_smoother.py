import numpy as np
import pytest

from fd_outlier.context.changes import running_median
from fd_outlier.context.smoother import Smoother, Term


def naive_prediction(terms, days, Y, weights, row, others):
    """Gaussian process regression, by one solve."""
    covariance = np.zeros((len(days), len(days)))
    for term in terms:
        regressor = np.broadcast_to(term.regressor, len(days))
        regime = np.searchsorted(term.breaks, np.arange(len(days)), "right")
        kernel = np.exp(-np.abs(days - days[:, None]) / term.days) * (regime == regime[:, None])
        covariance += term.variance * np.outer(regressor, regressor) * kernel
    used = np.flatnonzero(others & (weights > 0))
    noisy = covariance[np.ix_(used, used)] + np.diag(1 / weights[used])
    gains = np.linalg.solve(noisy, covariance[used, row])
    return gains @ Y[used], covariance[row, row] - gains @ covariance[used, row]


@pytest.mark.parametrize("basis", ["others", "earlier"])
@pytest.mark.parametrize("seed", range(3))
def test_the_smoother_is_a_gaussian_process_without_the_row(basis, seed):
    rng = np.random.default_rng(seed)
    days, Y = np.cumsum(rng.integers(0, 4, 30)), rng.normal(size=(30, 5))
    weights = rng.random(30) * (rng.random(30) > 0.2)
    terms = [
        Term(1.0, 50.0, breaks=[12]),
        Term(1.0, 1.0, 3.0),
        Term(rng.normal(size=30), 2.0, 40.0),
    ]
    mean, variance = Smoother.of(terms, days).predict(Y, weights, basis)
    for row in range(30):
        others = np.arange(30) < row if basis == "earlier" else np.arange(30) != row
        expected = naive_prediction(terms, days, Y, weights, row, others)
        assert np.allclose(mean[row], expected[0], atol=1e-9)
        assert variance[row] == pytest.approx(expected[1])


@pytest.mark.parametrize(("window", "width"), [(7, 9), (4, 7)])
@pytest.mark.parametrize("n_points", [1, 24, 131])
def test_the_running_median_is_numpys(window, width, n_points):
    X = np.random.default_rng(0).normal(size=(25, n_points)).round(1)
    padded = np.pad(X, ((width // 2, width // 2), (0, 0)), "reflect")
    expected = [np.median(padded[row : row + width], axis=0) for row in range(25)]
    assert np.array_equal(running_median(X, window), expected)
