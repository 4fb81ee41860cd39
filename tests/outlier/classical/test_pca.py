import numpy as np
import pytest
from numpy.testing import assert_allclose

import naive
from fd_core.datasets import make_outliers
from fd_core.preprocessing import MSC, SNV
from fd_outlier import PCADetector


def flagged(X):
    return PCADetector(contamination="auto").fit_predict(X) == -1


def scattered_spectra(n, n_odd, seed):
    """Mixtures of three bands under strong scatter; the first have a fourth, 5% as high."""
    rng, t = np.random.default_rng(seed), np.linspace(0, 1, 200)
    bands = np.exp(
        -0.5 * ((t - np.c_[[0.2, 0.5, 0.8, 0.35]]) / np.c_[[0.05, 0.08, 0.04, 0.015]]) ** 2
    )
    amounts = np.c_[rng.normal(1, 0.08, (n, 3)), 0.05 * (np.arange(n) < n_odd)]
    X = amounts @ bands + rng.normal(0, 0.002, (n, 200))
    return X * rng.lognormal(0, 0.3, (n, 1)) + rng.normal(0, 0.5, (n, 1))


def test_the_octane_samples_with_alcohol_are_flagged(load_curves):
    X = load_curves("octane")
    assert list(X.index[flagged(X)]) == ["s25", "s26", "s36", "s37", "s38", "s39"]


@pytest.mark.parametrize("model", [1, 4])
@pytest.mark.parametrize(("n", "p"), [(20, 50), (40, 200), (300, 50)])
def test_few_clean_gaussian_curves_are_flagged(model, n, p):
    draws = [make_outliers(n, p, model=model, contamination=0, random_state=s) for s in range(20)]
    assert np.mean([flagged(X) for X, _ in draws]) <= 0.025


@pytest.mark.parametrize("correction", [SNV, MSC])
@pytest.mark.parametrize("n_odd", [1, 5, 20])
def test_a_faint_band_is_found_and_located(correction, n_odd):
    X = correction().fit_transform(scattered_spectra(100, n_odd, seed=n_odd))
    found = flagged(X)
    assert found[:n_odd].all()
    assert found[n_odd:].mean() <= 0.06
    why = PCADetector().fit(X).explain(X[:n_odd])
    assert set(why.kind) == {"residual"}
    assert (abs(why.column - 70) <= 3).all()


def test_a_curve_far_along_a_component_has_leverage():
    X = scattered_spectra(100, 0, seed=0)
    why = PCADetector().fit(X).explain(X[:1] + 10)[0]
    assert why.kind == "leverage"
    assert why.outlyingness > 1


def test_statistics_and_contributions_follow_their_formulas():
    X, grid = make_outliers(60, 15, random_state=0)[0], np.arange(15.0) ** 2
    detector = PCADetector(n_components=3, argvals=grid).fit(X)
    space = detector.channel_references_[0].subspace
    gaps = (X - space.mean) * np.sqrt(naive.weights(grid))
    scores = gaps @ space.axes.T
    assert_allclose(detector.t2_train_, (scores**2 / space.variances).sum(axis=1))
    assert_allclose(detector.q_train_, (gaps**2).sum(axis=1) - (scores**2).sum(axis=1))
    mirrored = PCADetector(n_components=3, argvals=grid[::-1]).fit(X[:, ::-1])
    for name, shares in detector.contributions(X).items():
        assert_allclose(shares.sum(axis=1), detector.statistics(X)[name])
        assert_allclose(mirrored.contributions(X[:, ::-1])[name], shares[:, ::-1])


def test_the_number_of_components_is_that_of_the_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 80)) + rng.normal(0, 0.1, (200, 80))
    assert PCADetector().fit(X).n_components_ == 3
    assert PCADetector().fit(np.stack([X, 2 * X], axis=2)).n_components_.tolist() == [3, 3]


@pytest.mark.parametrize("count", [9, 15])
def test_many_components_work_or_are_refused(count):
    X, _ = make_outliers(20, 30, random_state=0)
    if count > 10:
        with pytest.raises(ValueError, match="30 curves"):
            PCADetector(n_components=count).fit(X)
    else:
        assert PCADetector(n_components=count).fit(X).n_components_ == count


@pytest.mark.parametrize("row", [0, 19])
def test_one_different_curve_among_copies_is_flagged(row):
    X = np.tile(np.sin(np.arange(30.0)), (20, 1))
    X[row] += 5
    assert np.flatnonzero(flagged(X)).tolist() == [row]
