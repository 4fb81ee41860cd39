from collections import Counter

import dask.array as da
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from fd_cluster import FunctionalKMeans, cluster_optim
from fd_cluster.selection.dip import density_dips
from fd_core.datasets import make_clusters, make_outliers
from fd_core.preprocessing import FPCA, CurveImputer, Derivative

WAYS = [
    ("kmeans", None),
    ("kmeans", "calinski_harabasz"),
    ("fuzzy-cmeans", None),
    ("gmm", None),
    ("gmm", "icl"),
    ("gmm", "silhouette"),
    (AgglomerativeClustering(), None),
]


@pytest.mark.parametrize(("method", "criterion"), WAYS)
@pytest.mark.parametrize("k", [1, 3])
def test_finds_the_number_of_groups(k, method, criterion):
    X, y = make_clusters(n_clusters=k, random_state=k)
    choice = cluster_optim(X, range(2, 6), method=method, criterion=criterion)
    assert (choice.best_k, choice.estimator.n_clusters, choice.clear) == (k, k, True)
    assert adjusted_rand_score(choice.estimator.labels_, y) == 1
    assert str(choice).startswith("3 clusters, a clear" if k == 3 else "No separate clusters")


@pytest.mark.parametrize("n", [20, 100, 2500])
def test_one_gaussian_process_is_one_cluster(n):
    assert cluster_optim(make_outliers(n, 12, contamination=0, random_state=n)[0]).best_k == 1


def process(n, rng):
    return make_clusters(n, 20, n_clusters=1, separation=0, random_state=rng)[0]


LONG_TAILS = {
    "lognormal": lambda n, rng: np.exp(process(n, rng)),
    "very skewed": lambda n, rng: np.exp(2 * process(n, rng)),
    "heavy-tailed": lambda n, rng: process(n, rng) / np.sqrt(rng.chisquare(2, (n, 1))),
    "three outliers": lambda n, rng: process(n, rng) + 20 * (np.arange(n) < 3)[:, None],
}


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
@pytest.mark.parametrize("family", LONG_TAILS)
@pytest.mark.parametrize("n", [40, 200])
def test_a_long_tail_is_no_cluster(n, family, method):
    X = LONG_TAILS[family](n, np.random.default_rng(n))
    assert cluster_optim(X, method=method).best_k == 1


def test_an_outlier_does_not_hide_groups():
    X, y = make_clusters(random_state=0)
    X[0] += 40
    choice = cluster_optim(X)
    assert adjusted_rand_score(choice.estimator.labels_[1:], y[1:]) == 1
    assert f"density dip {choice.valley:.1f}" in str(choice)


def test_an_empty_stretch_is_a_dip_and_a_slope_is_none():
    labels = np.repeat([0, 1], 10)
    # Ten points in one bin against none in fourteen: the deviance is 2 · 10 · ln 15.
    assert density_dips(labels[:, None] * 1.0, labels) == pytest.approx([np.sqrt(20 * np.log(15))])
    slope = -np.log(np.linspace(0.001, 1, 1000))
    assert density_dips(slope[:, None], np.digitize(slope, [1, 3])).max() < 1


def test_a_mixture_of_too_few_curves_for_bic_is_scored_by_the_silhouette():
    choice = cluster_optim(make_clusters(15, random_state=0)[0], method="gmm", nbasis=5)
    assert (choice.best_k, choice.criterion) == (3, "silhouette")


def test_a_mixture_finds_groups_of_spanish_stations(load_curves):
    choice = cluster_optim(load_curves("spanish_temperature"), method="gmm")
    assert choice.best_k > 1
    assert not choice.estimator.degenerate_


def test_second_derivatives_divide_the_tecator_spectra(load_curves):
    X = load_curves("tecator").to_numpy()
    assert cluster_optim(X).best_k == 1
    assert cluster_optim(Derivative(order=2).fit_transform(X)).best_k == 2


def test_finds_a_small_distant_group():
    X = make_outliers(200, contamination=0, random_state=0)[0]
    X[:12] += 9
    assert np.bincount(cluster_optim(X).estimator.labels_).tolist() == [188, 12]


def test_the_seed_does_not_choose_k_for_spanish_stations(load_curves):
    X = load_curves("spanish_temperature").to_numpy()
    [(k, times)] = Counter(cluster_optim(X, random_state=s).best_k for s in range(20)).most_common(
        1
    )
    assert k > 1
    assert times >= 18


@pytest.mark.parametrize(
    ("criterion", "oracle"),
    [("silhouette", silhouette_score), ("calinski_harabasz", calinski_harabasz_score)],
)
def test_scores_are_scikit_learns(criterion, oracle):
    X = make_clusters(separation=2, random_state=0)[0]
    expected = {k: oracle(X, FunctionalKMeans(k, random_state=0).fit_predict(X)) for k in (2, 3, 4)}
    assert cluster_optim(X, [2, 3, 4], criterion=criterion).scores == pytest.approx(expected)


def test_row_order_units_and_storage_change_nothing():
    X = make_clusters(2300, 8, separation=2, random_state=0)[0]
    first = cluster_optim(X, [2, 3, 4])
    for other in (X[::-1] * 1e-9, da.from_array(X, chunks=(1000, 8))):
        choice = cluster_optim(other, [2, 3, 4])
        assert choice.scores == pytest.approx(first.scores)
        assert choice.gap == pytest.approx(first.gap)


@pytest.mark.parametrize("criterion", ["silhouette", "calinski_harabasz"])
@pytest.mark.parametrize("distinct", [1, 2, 3])
def test_copies_of_a_few_curves(distinct, criterion):
    X = np.tile(np.eye(5)[:distinct], (10, 1))
    assert cluster_optim(X, criterion=criterion).best_k == distinct


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_a_handful_of_curves(n, method):
    assert cluster_optim(np.random.default_rng(0).normal(size=(n, 20)), method=method).best_k == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k_range": []}, "k_range must list"),
        ({"k_range": 5}, "k_range must list"),
        ({"k_range": [0, 2]}, "Each k in k_range"),
        ({"criterion": "elbow"}, "criterion must be one of"),
        ({"criterion": "bic"}, 'method="gmm"'),
        ({"method": "fpca"}, "must be a clusterer"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cluster_optim(np.eye(6), **arguments)


def level_hides_two_groups():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = y[:, None] * np.sin(np.arange(30) / 2) + rng.normal(0, 0.05, (120, 30))
    return X + rng.normal(0, 10, (120, 1)), y


class BySlopes(ClusterMixin, BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X, y=None):
        self.labels_ = FunctionalKMeans(self.n_clusters, random_state=0).fit_predict(np.diff(X))
        return self


def test_a_clusterer_that_keeps_its_distance_to_itself_is_not_judged_on_the_raw_curves():
    X, y = level_hides_two_groups()
    assert cluster_optim(X).best_k == 1
    assert adjusted_rand_score(cluster_optim(X, method=BySlopes()).labels, y) == 1


@pytest.mark.parametrize(
    "steps",
    [
        [Derivative(), FunctionalKMeans()],
        [make_pipeline(Derivative(), FPCA(n_components=3)), "passthrough", FunctionalKMeans()],
        [Derivative(), FPCA(n_components=2), GaussianMixture()],
    ],
    ids=["plain", "nested", "mixture"],
)
def test_a_pipeline_is_judged_after_its_transformers(steps):
    X, y = level_hides_two_groups()
    X[3, 4] = np.nan
    pipeline = make_pipeline(CurveImputer(), *steps)
    choice = cluster_optim(X, range(2, 5), method=pipeline, argvals=np.arange(30) * 0.5)
    assert adjusted_rand_score(choice.labels, y) == 1
    assert (choice.estimator.predict(X) == choice.labels).all()


def test_subgroups_that_survive_resampling_are_preferred_to_the_best_score():
    X, y = make_clusters(200, n_clusters=4, separation=4, random_state=0)
    X += 12 * (y[:, None] % 2)
    assert cluster_optim(X, criterion="silhouette").best_k == 2
    choice = cluster_optim(X)
    assert (choice.best_k, choice.clear) == (4, False)


def test_a_choice_that_resampling_changes_is_not_clear():
    # Any two of three groups that lie equally far apart may be joined.
    choice = cluster_optim(make_clusters(separation=8, random_state=0)[0], [2])
    assert (choice.best_k, choice.clear) == (2, False)
    assert choice.stability < 0.9


@pytest.mark.parametrize("method", ["kmeans", "gmm", "shape"])
def test_a_peak_that_slides_is_one_group_unless_its_times_form_groups(method):
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 60)
    sliding, noise = rng.normal(0.5, 0.05, (90, 1)), rng.normal(0, 0.05, (90, 60))
    grouped = sliding / 4 + np.resize([0.3, 0.4], (90, 1))
    for times, k in (sliding, 1), (grouped, 2):
        X = np.exp(-(((t - times) / 0.05) ** 2)) + noise
        assert cluster_optim(X, range(2, 5), method=method).best_k == k
