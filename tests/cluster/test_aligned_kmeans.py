"""What k-Shape and DTW k-means share: pruning, starts and the even grid."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fd_cluster import DTWKMeans, KShape
from fd_cluster.shape.aligned_kmeans import assign
from fd_cluster.shape.dtw import DTW
from fd_cluster.shape.sbd import SBD, unit_shapes

both = pytest.mark.parametrize("method", [DTWKMeans, KShape])


def waves(t, n_curves):
    rng, truth = np.random.default_rng(0), np.arange(n_curves) % 3
    X = np.sin(2 * np.pi * (truth[:, None] + 1) * (t + rng.normal(0, 0.01, (n_curves, 1))))
    return X, truth


@pytest.mark.parametrize("make", [SBD, *(lambda X, r=r: DTW(X, r) for r in (0, 3, 29))])
def test_pruning_changes_nothing(make):
    X = unit_shapes(np.random.default_rng(0).normal(size=(150, 2, 30)).cumsum(axis=2))
    X[-3:] = 0
    space, centres, last = make(X), X[[0, 1, 2, 3, -1]], None
    for _ in range(12):
        last, every = assign(space, centres, last), space.matrix(centres)
        assert (last.bounds <= every + 1e-12).all()
        np.testing.assert_array_equal(last.labels, every.argmin(axis=1))
        np.testing.assert_array_equal(last.losses, space.losses(every.min(axis=1)))
        centres = space.average(centres, last.labels)
    assert (last.bounds < every - 1e-9).mean() > 0.3 or getattr(space, "radius", 1) == 0


@both
def test_an_empty_cluster_is_given_a_curve(method):
    X, truth = waves(np.linspace(0, 1, 40), 30)
    assert adjusted_rand_score(truth, method(3, init=X[[0, 0, 1]]).fit_predict(X)) == 1


@both
def test_starts_on_a_sample_end_on_all_curves(method):
    X, truth = waves(np.linspace(0, 1, 24), 1200)
    model = method(3, n_init=2, random_state=0).fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert model.inertia_ == pytest.approx(-model.score(X))


@both
def test_centres_on_an_uneven_grid_are_those_of_an_even_one(method):
    even = np.linspace(0, 1, 120)
    centres = []
    for t in (even, even**1.5):
        X = waves(t, 30)[0]
        model = method(3, init=X[:3], argvals=t).fit(X)
        centres.append([np.interp(even, t, centre) for centre in model.cluster_centers_])
    np.testing.assert_allclose(*centres, atol=0.15)


@pytest.mark.parametrize(("model", "gaps"), [(DTWKMeans(1, window=0.2), 0), (KShape(1), 4)])
def test_an_aligned_curve_lies_on_its_centre(model, gaps):
    curve = np.exp(-(((np.arange(40) - 20) / 2) ** 2))
    aligned = model.fit([curve] * 3).align([np.roll(curve, 4)])[0]
    assert np.isnan(aligned).sum() == gaps
    np.testing.assert_allclose(
        aligned[: 40 - gaps], model.cluster_centers_[0, : 40 - gaps], atol=1e-9
    )
