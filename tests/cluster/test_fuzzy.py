import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from fd_cluster import FunctionalKMeans, FuzzyFunctionalCMeans
from fd_core import Grid
from fd_core.datasets import make_clusters


def naive(X, centres, cells, weights, fuzziness, n_passes):
    for _ in range(n_passes):
        current = centres
        squares = (X[:, None] - current) ** 2 @ cells
        u = 1 / ((squares[:, :, None] / squares[:, None]) ** (1 / (fuzziness - 1))).sum(axis=2)
        pulls = weights[:, None] * u**fuzziness
        centres = pulls.T @ X / pulls.sum(axis=0)[:, None]
    return current, u, (pulls * squares).sum()


@pytest.mark.parametrize(("n", "k", "fuzziness"), [(120, 3, 2), (201, 5, 1.4), (83, 2, 3.5)])
def test_agrees_with_the_naive_version(n, k, fuzziness):
    rng = np.random.default_rng(n)
    X = make_clusters(n, 21, n_clusters=k, separation=3, random_state=0)[0]
    t, weights = np.sort(rng.random(21)), rng.uniform(0.2, 2, n)
    start = FunctionalKMeans(k, argvals=t, random_state=0).fit(X, sample_weight=weights)
    model = FuzzyFunctionalCMeans(k, fuzziness=fuzziness, argvals=t, random_state=0)
    model.set_params(tol=1e-12).fit(X, sample_weight=weights)
    problem = X, start.cluster_centers_, Grid.of(t, 21).weights, weights, fuzziness
    centres, u, objective = naive(*problem, 500)
    assert_allclose(model.cluster_centers_, centres, atol=1e-10)
    assert_allclose(model.membership_, u, atol=1e-10)
    assert_array_equal(model.predict_proba(X), model.membership_)
    assert model.inertia_ == pytest.approx(objective)
    assert model.score(X, sample_weight=weights) == pytest.approx(-objective)


def test_fuzziness_near_one_is_k_means():
    X = make_clusters(random_state=0)[0]
    model = FuzzyFunctionalCMeans(fuzziness=1.001, random_state=0).fit(X)
    hard = FunctionalKMeans(random_state=0).fit(X)
    assert_allclose(model.membership_, np.eye(3)[hard.labels_], atol=1e-12)
    assert_allclose(model.cluster_centers_, hard.cluster_centers_, atol=1e-9)


@pytest.mark.parametrize("fuzziness", [1.001, 2, 1000])
def test_a_curve_at_a_centre_belongs_to_it_alone(fuzziness):
    X = make_clusters(random_state=0)[0]
    model = FuzzyFunctionalCMeans(fuzziness=fuzziness, random_state=0).fit(X)
    assert_array_equal(model.predict_proba(model.cluster_centers_), np.eye(3))


def test_says_when_the_centres_merge():
    X = np.random.default_rng(0).normal(size=(200, 50))
    with pytest.warns(ConvergenceWarning, match="centres merge"):
        FuzzyFunctionalCMeans(random_state=0).fit(X)


def test_fuzziness_of_one_is_refused():
    with pytest.raises(ValueError, match="fuzziness must be a number above 1"):
        FuzzyFunctionalCMeans(fuzziness=1).fit(np.eye(4))
