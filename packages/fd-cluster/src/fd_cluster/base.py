"""The base class of the clusterers."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from fd_cluster.space import Space, as_points, joined, squares_to
from fd_core.arrays import FloatArray, IntArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import Curves
from fd_core.data.grid import Grid
from fd_core.data.parameters import check_count


class BaseClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, CurveEstimator
):
    """A clusterer that gives each curve to the nearest centre, under any distance.

    A subclass supplies `find_centres`, and `distances` unless the root mean squared difference
    suits it. Both work on finite, read-only float64 arrays of shape
    (n_curves, n_channels, n_points) on the ascending grid. Input checks, `predict`, `transform`,
    `pairwise_distances` and `score` come with the base.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The centres, laid out as the training curves.
    labels_ : ndarray of shape (n_obs,)
        The cluster of each training curve.
    channel_scales_ : ndarray of shape (n_channels,)
        What to divide each channel by so that all count alike: its standard deviation about the
        mean curve, infinity if it never varies, and 1 for a lone channel.

    Examples
    --------
    >>> class Extremes(BaseClusterer):
    ...     def find_centres(self, X, grid):
    ...         order = X.mean(axis=(1, 2)).argsort()
    ...         return X[order[np.linspace(0, len(X) - 1, self.n_clusters, dtype=int)]]
    ...
    ...     def distances(self, A, B):
    ...         return np.abs(A[:, None] - B).max(axis=(2, 3))
    >>> model = Extremes(2).fit([[0, 0], [1, 2], [9, 7]])
    >>> model.labels_, model.transform([[2, 2]])
    (array([0, 0, 1]), array([[2., 7.]]))
    """

    def __init__(self, n_clusters: int = 3, *, argvals: ArrayLike | None = None) -> None:
        self.n_clusters = n_clusters
        self.argvals = argvals

    def find_centres(self, X: FloatArray, grid: Grid) -> FloatArray:
        """Compute the centres. A subclass may also set fitted attributes here.

        Parameters
        ----------
        X : ndarray of shape (n_curves, n_channels, n_points)
            The training curves, of which at least `n_clusters` differ.
        grid : Grid
            Their ascending `points`, and the `weights` of these.

        Returns
        -------
        ndarray of shape (n_clusters, n_channels, n_points)
            The centres, in the units of `X`.
        """
        raise NotImplementedError(f"{type(self).__name__} must define find_centres.")

    def distances(self, A: FloatArray, B: FloatArray) -> FloatArray:
        """Compute the method's distance; by default the root mean squared difference.

        Parameters
        ----------
        A : ndarray of shape (n_a, n_channels, n_points)
            Curves.
        B : ndarray of shape (n_b, n_channels, n_points)
            Other curves, or `A` itself.

        Returns
        -------
        ndarray of shape (n_a, n_b)
            Each entry depends only on its two curves and on what `fit` found.
        """
        squares = squares_to(as_points(B), self._metric, A)
        return np.sqrt(squares, out=squares)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. They are all read into memory.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted clusterer.
        """
        curves = self._checked_curves(X)
        block = curves.whole().view()
        block.flags.writeable = False
        curves = curves.holding(block)
        self._keep_metric(Space.of(curves))
        check_distinct(block, self.n_clusters)
        self._keep_centres(curves, self.find_centres(block, curves.grid))
        self.labels_ = self._labels(block)
        return self

    def predict(self, X: ArrayLike) -> Any:
        """Give each curve its cluster.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs,)
            The labels; lazy for a Dask array.
        """
        return self._new_curves(X, in_runs=True).map_rows(self._row_task("_labels"))

    def transform(self, X: ArrayLike) -> Any:
        """Measure the method's own distance from each curve to each centre.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_clusters)
            The distances; lazy for a Dask array.
        """
        return self._new_curves(X, in_runs=True).map_rows(self._row_task("_to_centres"))

    def pairwise_distances(self, X: ArrayLike, Y: ArrayLike | None = None) -> FloatArray:
        """Measure the method's own distance between curves.

        Parameters
        ----------
        X : array-like of shape (n_x, n_points[, n_channels])
            Curves on the training grid.
        Y : array-like of shape (n_y, n_points[, n_channels]) or None
            Other such curves; None for `X`.

        Returns
        -------
        ndarray of shape (n_x, n_y)
            The distances.
        """
        A = self._new_curves(X).whole()
        return self.distances(A, A if Y is None else self._new_curves(Y).whole())

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Score the fit on these curves; higher is better.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.
        y : None
            Ignored.

        Returns
        -------
        float
            Minus the sum of the squared distances to the nearest centres.
        """
        distances = joined(self._new_curves(X, in_runs=True).map(self._row_task("_to_centres")))
        return -float(np.square(distances.min(axis=1)).sum())

    def _checked_curves(self, X: ArrayLike) -> Curves:
        return self._training_curves(X, check_count("n_clusters", self.n_clusters))

    def _keep_metric(self, space: Space) -> None:
        self._metric, self.channel_scales_ = space.metric, space.channel_scales

    def _keep_centres(self, curves: Curves, centres: FloatArray) -> None:
        shape = (len(centres), curves.n_channels, curves.n_points)
        self._centres = np.array(centres, np.float64, order="C").reshape(shape)
        self.cluster_centers_ = curves.as_given(self._centres).copy()
        self._n_features_out = len(centres)

    def _to_centres(self, block: FloatArray) -> FloatArray:
        return self.distances(block, self._centres)

    def _labels(self, block: FloatArray) -> IntArray:
        return np.asarray(self._to_centres(block).argmin(axis=1))

    def _row_task(self, method: str) -> Any:
        """The method, bound to a copy that a later fit leaves alone and that is small to send."""
        frozen: Any = copy(self)
        frozen.labels_ = frozen.membership_ = None
        return getattr(frozen, method)


def check_distinct(block: FloatArray, n_clusters: int) -> None:
    """Raise a ValueError if fewer than `n_clusters` of the curves differ."""
    seen = set()
    for curve in block:
        seen.add((curve + 0.0).tobytes())  # adding 0 turns -0.0 into 0.0
        if len(seen) >= n_clusters:
            return
    raise too_few_distinct(len(seen), n_clusters)


def too_few_distinct(found: int, n_clusters: int) -> ValueError:
    """The error for more clusters than distinct curves."""
    distinct = "one distinct curve" if found == 1 else f"{found} distinct curves"
    return ValueError(f"X has only {distinct}, too few for n_clusters={n_clusters}.")
