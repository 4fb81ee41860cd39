import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from fd_cluster import FunctionalGMM
from fd_cluster.mixture.em import fit_mixture
from fd_core import Grid
from fd_core.datasets import make_clusters
from fd_core.stats.splines import bspline_basis


def scikit_learns_from(Z, labels, **params):
    groups = [Z[labels == j] for j in np.unique(labels)]
    ridge = params["reg_covar"] * np.eye(Z.shape[1])
    return GaussianMixture(
        len(groups),
        weights_init=[len(group) / len(Z) for group in groups],
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(group.T, bias=True) + ridge) for group in groups],
        **params,
    ).fit(Z)


@pytest.mark.parametrize("shape", [(7000, 5), (95, 4), (700, 13)], ids=str)
def test_em_follows_scikit_learns_step_for_step(shape):
    Z, labels = make_clusters(*shape, separation=1.5, random_state=0)
    ours, n_iter, converged = fit_mixture(Z, labels, 1e-4, 200, 1e-6)
    theirs = scikit_learns_from(Z, labels, reg_covar=1e-4, tol=1e-6, max_iter=200)
    assert (n_iter, converged) == (theirs.n_iter_, True)
    assert_allclose(ours.means, theirs.means_, atol=1e-10)
    assert_allclose(ours.posterior(Z)[0], theirs.predict_proba(Z), atol=1e-10)
    assert_allclose(ours.posterior(Z)[1], theirs.score_samples(Z), atol=1e-10)


def test_is_a_mixture_of_the_weighted_least_squares_coefficients():
    X = 7 * make_clusters(400, 30, separation=2, random_state=0)[0]
    t = np.linspace(0, 1, 30) ** 1.5
    grid = Grid.of(t, 30)
    root = np.sqrt(grid.weights)[:, None]
    basis = bspline_basis(grid, 5)
    Z = np.linalg.lstsq(basis * root, X.T * root)[0].T
    ours = FunctionalGMM(
        nbasis=5, argvals=t, reg_covar=1e-12, tol=1e-13, max_iter=2000, random_state=0
    ).fit(X)
    theirs = scikit_learns_from(Z, ours.labels_, reg_covar=0, tol=1e-13, max_iter=2000)
    log_volume = np.linalg.slogdet((basis * root).T @ (basis * root))[1] / 2
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(Z), atol=1e-4)
    assert_allclose(ours.score_samples(X), theirs.score_samples(Z) - log_volume, atol=1e-4)
    assert ours.score(X) == pytest.approx(theirs.score(Z) - log_volume)
    assert ours.bic(X) == pytest.approx(theirs.bic(Z) + 2 * len(X) * log_volume)
    overlap = -2 * np.log(theirs.predict_proba(Z).max(axis=1)).sum()
    assert ours.icl(X) - ours.bic(X) == pytest.approx(overlap, rel=1e-3)
    departures = (theirs.means_ - Z.mean(axis=0)) @ basis.T
    assert_allclose(ours.cluster_centers_, X.mean(axis=0) + departures, atol=1e-3)


def test_tells_apart_groups_that_differ_only_in_spread():
    X = make_clusters(400, n_clusters=1, separation=0, random_state=0)[0]
    X[:150] *= 6
    labels = FunctionalGMM(2, random_state=0).fit_predict(X)
    assert adjusted_rand_score(labels, np.arange(400) < 150) > 0.9


def test_a_mapped_file_is_fitted_on_a_sample_and_labelled_whole(tmp_path):
    X, y = make_clusters(900, random_state=0)
    np.save(tmp_path / "X.npy", X)
    model = FunctionalGMM(max_reference=200, random_state=0)
    sampled = model.fit(np.load(tmp_path / "X.npy", mmap_mode="r")).weights_
    assert_array_equal(model.labels_, model.predict(X))
    assert adjusted_rand_score(model.labels_, y) > 0.99
    assert_allclose(sampled * 200, np.round(sampled * 200), atol=1e-3)
    assert_allclose(model.fit(X).weights_, 1 / 3, atol=1e-4)


def test_sees_groups_that_differ_in_fine_detail():
    X = make_clusters(200, 80, n_clusters=1, separation=0, random_state=0)[0]
    y = np.arange(200) % 2
    X += 2 * y[:, None] * np.sin(np.arange(80))
    assert adjusted_rand_score(y, FunctionalGMM(2, random_state=0).fit_predict(X)) > 0.95
    assert adjusted_rand_score(y, FunctionalGMM(2, nbasis=5, random_state=0).fit_predict(X)) < 0.2


def test_finds_long_groups_that_lie_side_by_side():
    rng, t, y = np.random.default_rng(0), np.linspace(0, 6, 30), np.arange(200) % 2
    X = rng.normal(0, 10, (200, 1)) + (y + rng.normal(0, 0.05, 200))[:, None] * np.sin(t)
    model = FunctionalGMM(2, random_state=0).fit(X)
    assert (model.n_coordinates_, adjusted_rand_score(y, model.labels_)) == (2, 1)
