import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fd_cluster import BaseClusterer, FunctionalKMeans, centre_distances, curve_distances
from fd_core.datasets import make_clusters
from fd_core.testing import check_method

X = make_clusters(40, 9, random_state=0)[0]


class FarthestFirst(BaseClusterer):
    def distances(self, A, B):
        return np.abs(A[:, None] - B).max(axis=(2, 3))

    def find_centres(self, X, grid):
        rows = [X.sum(axis=(1, 2)).argmin()]
        while len(rows) < self.n_clusters:
            rows.append(self.distances(X, X[rows]).min(axis=1).argmax())
        return X[rows]


def test_two_methods_make_a_clusterer_that_keeps_the_contract():
    check_method(FarthestFirst)
    model = FarthestFirst().fit(X)
    assert_allclose(curve_distances(model, X), cdist(X, X, "chebyshev"))
    nearest = cdist(X, model.cluster_centers_, "chebyshev").min(axis=1)
    assert_allclose(centre_distances(model, X, model.labels_), nearest)
    assert model.score(X) == pytest.approx(-(nearest**2).sum())


@pytest.mark.parametrize("clusterer", [FunctionalKMeans(3), KMeans(3)], ids=str)
def test_a_pipeline_measures_the_transformed_curves(clusterer):
    pipeline, steps = make_pipeline(FunctionTransformer(np.diff), clusterer).fit(X), np.diff(X)
    assert_allclose(curve_distances(pipeline, X[:5], X), cdist(steps[:5], steps) / np.sqrt(8))
    nearest = cdist(steps, clusterer.cluster_centers_).min(axis=1) / np.sqrt(8)
    assert_allclose(centre_distances(pipeline, X, clusterer.labels_), nearest)


def test_a_metric_parameter_is_followed_and_noise_has_no_centre():
    curves = np.array([[0, 0], [1, 1], [50, 50]])
    model = DBSCAN(3, min_samples=2, metric="manhattan").fit(curves)
    assert_allclose(curve_distances(model, curves)[0], [0, 2, 100])
    assert_allclose(centre_distances(model, curves, model.labels_), [1, 1, np.nan])
