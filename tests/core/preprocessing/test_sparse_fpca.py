import numpy as np
import pytest
from numpy.testing import assert_allclose

import naive
from fd_core.preprocessing import SparseFPCA


@pytest.mark.parametrize("n", [200, 6000])
def test_the_model_is_recovered_from_short_stretches(n):
    X, curves, components = naive.sparse_curves(n, seed=1)
    fpca = SparseFPCA().fit(X)
    assert fpca.n_components_ == 2
    assert (abs((fpca.components_ * components).mean(axis=1)) > 0.97).all()
    assert_allclose(fpca.explained_variance_, [1, 0.25], rtol=0.25)
    assert fpca.noise_variance_ == pytest.approx(0.09, rel=0.15)
    _, lower, upper = fpca.reconstruct(X)
    assert 0.9 < np.mean((lower < curves) & (curves < upper)) < 0.98


def test_scores_and_bands_are_conditional_expectations():
    X, grid = naive.sparse_curves(50, seed=0)[0], -(np.linspace(1, 2, 101) ** 2)
    fpca = SparseFPCA(n_components=3, argvals=grid).fit(X)
    axes = fpca.components_
    assert_allclose(axes * naive.weights(grid) @ axes.T, np.eye(3), atol=1e-9)
    model = fpca.mean_, axes, fpca.explained_variance_, fpca.noise_variance_
    for x, scores, *band in zip(X, fpca.transform(X), *fpca.reconstruct(X), strict=True):
        expected, covariance, _ = naive.conditional_scores(x, *model)
        assert_allclose(scores, expected, atol=1e-9)
        margin = 1.959963985 * np.sqrt(np.diag(axes.T @ covariance @ axes))
        assert_allclose(band, fpca.mean_ + expected @ axes + np.outer([0, -1, 1], margin), 0, 1e-7)


@pytest.mark.parametrize("case", ["one reading each", "all at one point", "all equal"])
def test_readings_that_say_little_give_finite_results(case):
    rng = np.random.default_rng(0)
    X = np.full((30, 20), np.nan)
    at = 3 if case == "all at one point" else rng.integers(20, size=30)
    X[np.arange(30), at] = 5 if case == "all equal" else rng.normal(5, 1, 30)
    fitted, lower, upper = SparseFPCA().fit(X).reconstruct(X)
    assert np.isfinite([lower, upper]).all()
    assert (abs(fitted - 5) < 4).all()


def test_a_curve_without_readings_is_refused():
    X = naive.sparse_curves(20, seed=0)[0]
    X[3] = np.nan
    with pytest.raises(ValueError, match="all NaN"):
        SparseFPCA().fit(X)
