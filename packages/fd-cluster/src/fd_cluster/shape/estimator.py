"""Clustering by shape, with one set of defaults."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import silhouette_score

from fd_cluster.base import BaseClusterer, too_few_distinct
from fd_cluster.kmeans.coreset import stratified_draw
from fd_cluster.kmeans.lloyd import kmeans_labels
from fd_cluster.selection.dip import DIP_NEEDED, density_dips
from fd_cluster.shape.graph import graph_weight, neighbour_graph, spectral_labels, vote
from fd_cluster.shape.views import Features, Views, in_units, typical_squares
from fd_cluster.space import Space, as_points, joined
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.parameters import check_count, generator
from fd_core.parallel import map_products, one_blas_thread

_ROWS_A_RANGE = 256
# Levels overrule patterns from this share of all variance, or, in noise, of the first component's.
_LEVEL_SHARE, _LEADING_SHARE = 0.1, 0.8
# A small group cannot show a deep dip, so a shallow one will do at this silhouette.
_SHALLOW_DIP, _FAR_APART = 2.5, 0.75


class ShapeClusterer(BaseClusterer):
    """Spectral clustering by the patterns that curves hold, and by their values where those tell.

    Curves are compared in three views: counts of convolution patterns over the whole curve, which
    ignore timing and level; the same counts in each quarter, which tolerate small shifts; and the
    values point by point. Each view gives a nearest-neighbour graph. The graphs are added, each
    weighted by how cleanly it falls into `n_clusters` parts, and the sum is cut. But if the
    curves' mean levels alone form that many groups, with dips in density between them, these are
    the clusters.

    A new curve goes to the cluster of its nearest reference curves, which is not always that of
    the nearest representative. The distance of `transform` and `pairwise_distances` is the root of
    the views' weighted squared distances; it is about 1 for two curves taken at random.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    n_neighbors : int
        How many neighbours each curve is joined to. The nearest few weigh most.
    max_reference : int
        Of more distinct curves, a sample of this many is clustered, and the rest are labelled as
        new curves are. Time grows with the cube of this number, and memory with its square.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one. It weights the values; patterns follow the points' order.
    random_state : int, Generator, RandomState or None
        Seeds the sample and the k-means that ends the spectral clustering.

    Attributes
    ----------
    labels_ : ndarray of shape (n_obs,)
        The cluster of each training curve.
    representatives_ : ndarray of shape (n_clusters,)
        The row of each cluster's medoid: the reference curve that is nearest to the others.
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        Those curves.
    view_weights_ : ndarray of shape (3,)
        The shares of patterns anywhere, patterns by quarter, and values.

    References
    ----------
    Dempster, A., Schmidt, D. F. and Webb, G. I. (2021). MiniRocket: a very fast (almost)
    deterministic transform for time series classification. KDD 2021, 248–257.

    Ng, A. Y., Jordan, M. I. and Weiss, Y. (2001). On spectral clustering: analysis and an
    algorithm. Advances in Neural Information Processing Systems 14.

    Examples
    --------
    Peaks and dips, wherever they come:

    >>> t, at = np.arange(60), np.arange(12, 48)[:, None]
    >>> peaks = np.exp(-(((t - at) / 3) ** 2))
    >>> labels = ShapeClusterer(2, random_state=0).fit_predict(np.vstack([peaks, -peaks[::2]]))
    >>> np.unique(labels[:36]), np.unique(labels[36:])
    (array([0]), array([1]))
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        n_neighbors: int = 30,
        max_reference: int = 1000,
        argvals: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(n_clusters, argvals=argvals)
        self.n_neighbors = n_neighbors
        self.max_reference = max_reference
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. A Dask or memory-mapped array is read block by block.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted clusterer.
        """
        curves, rng = self._checked_curves(X), generator(self.random_state)
        self._n_neighbors = check_count("n_neighbors", self.n_neighbors)
        size = check_count("max_reference", self.max_reference, self.n_clusters)
        space = Space.of(curves)
        self._keep_metric(space)
        # One row for each distinct curve, in an order that the values decide.
        rows = np.unique(space.sort_keys(), return_index=True)[1]
        if len(rows) < self.n_clusters:
            raise too_few_distinct(len(rows), self.n_clusters)
        if len(rows) > size:
            rows = rows[np.unique(stratified_draw(np.ones(len(rows)), size, rng))]
        reference = curves.take(rows)
        with one_blas_thread:
            self._views, self._reference = Views.of(reference, space.metric)
            squares = self._views.squares(self._reference, self._reference)
            self._typical = typical_squares(squares)
            in_units(squares, self._typical)
            labels = _level_groups(space, reference, self.n_clusters, rng)
            if labels is None:
                self.view_weights_, labels = self._cut(squares, rng)
            else:
                self.view_weights_ = np.array([0.0, 0.0, 1.0])
        self._reference_labels = labels
        medoids = _medoids(self._combined(squares), labels)
        self.representatives_ = rows[medoids]
        self._keep_centres(curves, reference[medoids])
        if len(rows) == curves.n_curves:
            self.labels_ = labels[rows.argsort()]
        else:
            self.labels_ = joined(curves.map(self._row_task("_labels")))
        return self

    def _cut(self, squares: FloatArray, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
        """The views' weights and the reference curves' labels."""
        n_views, n, _ = squares.shape
        if self.n_clusters in (1, n):
            return np.full(n_views, 1 / n_views), np.arange(n) % self.n_clusters
        graphs = [neighbour_graph(view, self._n_neighbors) for view in squares]
        weights = np.array([graph_weight(graph, self.n_clusters) for graph in graphs])
        weights /= weights.sum()
        fused = np.tensordot(weights.astype(np.float32), graphs, 1)
        return weights, spectral_labels(fused, self.n_clusters, rng)

    def _squares(self, block: FloatArray, others: Features) -> FloatArray:
        return in_units(self._views.squares(self._views.features(block), others), self._typical)

    def _combined(self, squares: FloatArray) -> FloatArray:
        return np.asarray(np.sqrt(np.einsum("v,vij->ij", self.view_weights_, squares)))

    def distances(self, A: FloatArray, B: FloatArray) -> FloatArray:
        """Compute the root of the views' weighted squared distances.

        Parameters
        ----------
        A : ndarray of shape (n_a, n_channels, n_points)
            Curves on the ascending grid.
        B : ndarray of shape (n_b, n_channels, n_points)
            Other such curves.

        Returns
        -------
        ndarray of shape (n_a, n_b)
            The distances.
        """
        others = self._views.features(B)

        def of_range(rows: slice) -> FloatArray:
            return self._combined(self._squares(A[rows], others))

        return np.concatenate(map_products(of_range, len(A), 1e5, _ROWS_A_RANGE))

    def _labels(self, block: FloatArray) -> IntArray:
        def of_range(rows: slice) -> IntArray:
            views = self._squares(block[rows], self._reference)
            votes = [vote(view, self._reference_labels, self._n_neighbors) for view in views]
            return np.asarray(np.einsum("v,vij->ij", self.view_weights_, votes).argmax(axis=1))

        return np.concatenate(map_products(of_range, len(block), 1e5, _ROWS_A_RANGE))


def _level_groups(
    space: Space, block: FloatArray, n_clusters: int, rng: np.random.Generator
) -> IntArray | None:
    """The labels, if the curves' mean levels alone fall into `n_clusters` separate groups."""
    levels = block @ space.curves.grid.weights / space.channel_scales
    if n_clusters == 1:
        return None
    try:
        labels = kmeans_labels(levels, n_clusters, rng)
    except ValueError:  # fewer distinct levels than clusters
        return None
    levels -= levels.mean(axis=0)
    dip = density_dips(levels, labels).min()
    if dip < _SHALLOW_DIP or (dip < DIP_NEEDED and silhouette_score(levels, labels) < _FAR_APART):
        return None
    variance = levels.var(axis=0).sum()
    if variance > _LEVEL_SHARE * space.spread**2:
        return labels
    points = as_points(block - block.mean(axis=0)) * np.sqrt(space.metric / len(block))
    return labels if variance > _LEADING_SHARE * np.linalg.norm(points, 2) ** 2 else None


def _medoids(distances: FloatArray, labels: IntArray) -> IntArray:
    members = labels[:, None] == np.arange(labels.max() + 1)
    return np.asarray(np.where(members, distances @ members, np.inf).argmin(axis=0))
