import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fd_core.datasets import make_outliers

T = np.linspace(0, 1, 21)
LAGS = abs(T[:, None] - T)


def draw(model, share):
    return make_outliers(20_000, len(T), model=model, contamination=share, random_state=0)[0]


@pytest.mark.parametrize(
    ("model", "share", "mean", "covariance"),
    [
        (1, 0, 4 * T, np.exp(-LAGS)),
        (1, 1, 4 * T, np.exp(-LAGS) + 64),
        (4, 0, 30 * T * (1 - T) ** 1.5, 0.3 * np.exp(-LAGS / 0.3)),
        (4, 1, 30 * (1 - T) * T**1.5, 0.3 * np.exp(-LAGS / 0.3)),
        (5, 1, 4 * T, 5 * np.exp(-2 * LAGS**0.5)),
        (7, 1, 4 * T, np.exp(-LAGS) + 2 * np.cos(4 * np.pi * LAGS)),
        (8, 1, 2 * np.sin(15 * np.pi * T + 2), np.exp(-LAGS)),
        (
            9,
            0,
            5.5 * (np.sin(2 * np.pi * T) + np.cos(2 * np.pi * T)),
            np.exp(-LAGS) + 25 / 12 * np.cos(2 * np.pi * LAGS),
        ),
    ],
)
def test_models_have_their_moments(model, share, mean, covariance):
    X = draw(model, share)
    assert_allclose(X.mean(0), mean, atol=0.04 * covariance.max() ** 0.5)
    assert_allclose(np.cov(X.T), covariance, atol=0.04 * covariance.max())


@pytest.mark.parametrize("model", range(1, 10))
def test_a_seed_fixes_the_curves_and_the_share_is_exact(model):
    X, y = make_outliers(60, 30, model=model, contamination=0.1, random_state=1)
    assert (X.shape, y.sum()) == ((60, 30), 6)
    assert_array_equal(X, make_outliers(60, 30, model=model, contamination=0.1, random_state=1)[0])
