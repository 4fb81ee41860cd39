"""What the clusterers share."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from fd_cluster.kmeans.lloyd import stop_rule
from fd_cluster.kmeans.starts import Stop
from fd_cluster.space import Space, checked_weights, over_rows, squares_to
from fd_core.arrays import FloatArray, IntArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import Curves
from fd_core.data.parameters import check_count, check_number


class CurveClusterer(ClusterMixin, CurveEstimator):
    """A clusterer whose centres are curves."""

    n_clusters: int
    max_iter: int
    tol: float
    n_init: int

    def _checked_curves(self, X: ArrayLike) -> Curves:
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol, 0)
        check_count("n_init", self.n_init)
        return self._training_curves(X, check_count("n_clusters", self.n_clusters))

    def _keep_centres(self, curves: Curves, centres: FloatArray) -> None:
        block = centres.reshape(len(centres), curves.n_channels, -1)
        self.cluster_centers_ = curves.as_given(block).copy()


def _distances(centres: FloatArray, metric: FloatArray, block: FloatArray) -> FloatArray:
    squares = squares_to(centres, metric, block)
    return np.sqrt(squares, out=squares)


def nearest(centres: FloatArray, metric: FloatArray, block: FloatArray) -> IntArray:
    """The nearest centre of each curve."""
    labels = np.empty(len(block), np.intp)

    def label(rows: slice) -> None:
        squares_to(centres, metric, block[rows]).argmin(axis=1, out=labels[rows])

    over_rows(label, block.reshape(len(block), -1), len(centres))
    return labels


class NearestCentreClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CurveClusterer):
    """A clusterer that gives each curve to the nearest centre."""

    def _space(self, X: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Space, Stop]:
        curves = self._checked_curves(X)
        space = Space.of(curves, checked_weights(sample_weight, curves.n_curves))
        return space, stop_rule(space, self.max_iter, self.tol)

    def _keep(self, space: Space, centres: FloatArray) -> None:
        self._keep_centres(space.curves, centres)
        self._centres, self._metric, self._n_features_out = centres, space.metric, len(centres)

    def predict(self, X: ArrayLike) -> Any:
        """The nearest centre of each curve. Lazy for a Dask array."""
        return self._new_curves(X, in_runs=True).map_rows(
            partial(nearest, self._centres, self._metric)
        )

    def transform(self, X: ArrayLike) -> Any:
        """The distance from each curve to each centre. Lazy for a Dask array."""
        return self._new_curves(X, in_runs=True).map_rows(
            partial(_distances, self._centres, self._metric)
        )
