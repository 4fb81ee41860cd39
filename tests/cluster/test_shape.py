import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from fd_cluster import FunctionalKMeans, ShapeClusterer, cluster_optim
from fd_cluster.shape.views import Views
from fd_core.datasets import make_clusters

T = np.linspace(0, 1, 100)


def pulses(n, seed=0):
    """A peak, a plateau or a double peak, anywhere."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    u = (T - rng.uniform(0.2, 0.8, (n, 1))) / 0.05
    forms = [np.exp(-(u**2)), abs(u) < 2, np.exp(-((abs(u) - 1.5) ** 2))]
    return np.choose(y[:, None], forms) + rng.normal(0, 0.05, u.shape), y


def found(X, y, **params):
    model = ShapeClusterer(y.max() + 1, random_state=0, **params)
    return adjusted_rand_score(y, model.fit_predict(X))


def test_finds_shapes_that_are_out_of_step_and_labels_new_ones():
    (X, y), (new, new_y) = pulses(150), pulses(60, seed=1)
    model = ShapeClusterer(random_state=0).fit(X)
    assert adjusted_rand_score(y, FunctionalKMeans(random_state=0).fit_predict(X)) < 0.1
    assert adjusted_rand_score([*y, *new_y], [*model.labels_, *model.predict(new)]) > 0.95
    assert model.view_weights_.argmax() == 0


def test_a_level_that_varies_at_random_is_ignored():
    X, y = pulses(150)
    assert found(X + np.random.default_rng(1).normal(0, 2, (150, 1)), y) > 0.95


def test_separate_levels_are_the_clusters():
    levels = np.arange(150) % 2
    assert found(pulses(150)[0] + 3 * levels[:, None], levels) == 1


def test_a_small_group_at_another_level_is_found_in_noise():
    raised = np.arange(200) < 20
    assert (
        found(np.random.default_rng(0).normal(size=(200, 60)) + 0.9 * raised[:, None], raised) == 1
    )


def test_does_as_well_as_k_means_on_groups_that_differ_in_their_mean():
    X, y = make_clusters(240, n_clusters=6, separation=2, random_state=0)
    by_means = adjusted_rand_score(y, FunctionalKMeans(6, random_state=0).fit_predict(X))
    assert found(X, y) > by_means - 0.05


def test_channels_count_on_their_own_scales():
    X, y = pulses(120)
    noise = np.random.default_rng(1).normal(size=X.shape)
    assert found(np.stack([1e-6 * X, 1e6 * noise, np.full_like(X, 0.1)], axis=2), y) > 0.9


def test_a_representative_is_its_clusters_medoid():
    X = pulses(60)[0]
    model = ShapeClusterer(random_state=0).fit(X)
    distances = model.pairwise_distances(X)
    for label, row in enumerate(model.representatives_):
        members = np.flatnonzero(model.labels_ == label)
        assert row == members[distances[np.ix_(members, members)].sum(axis=1).argmin()]
    assert_array_equal(model.cluster_centers_, X[model.representatives_])
    assert_allclose(model.transform(X), distances[:, model.representatives_])


def test_distances_between_patterns_are_exact():
    views, features = Views.of(pulses(40)[0][:, None], np.ones(100))
    *by_patterns, by_values = views.squares(features, features)
    for squares, points in zip(by_patterns, features.patterns, strict=True):
        assert_array_equal(squares, cdist(points, points, "sqeuclidean"))
    assert_allclose(by_values, cdist(features.values, features.values, "sqeuclidean"))


def test_a_sample_labels_the_rest_in_any_order_and_storage():
    X, y = pulses(500)
    model = ShapeClusterer(max_reference=150, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.95
    assert_array_equal(clone(model).fit_predict(X[::-1])[::-1], model.labels_)
    lazy = da.from_array(X, chunks=(170, 100))
    assert_array_equal(clone(model).fit_predict(lazy), model.labels_)
    assert_array_equal(model.predict(lazy), model.labels_)


@pytest.mark.parametrize(("n", "k"), [(1, 1), (3, 3), (4, 3), (9, 2)])
def test_copies_of_a_few_curves_fill_every_cluster(n, k):
    labels = ShapeClusterer(k, random_state=0).fit_predict(np.tile(pulses(n)[0], (5, 1)))
    assert len(set(labels)) == k
    assert_array_equal(labels, np.tile(labels[:n], 5))


def test_its_number_of_clusters_is_chosen_in_its_own_distance():
    X, y = pulses(120)
    choice = cluster_optim(X, range(2, 6), method="shape")
    assert adjusted_rand_score(y, choice.labels) > 0.95
