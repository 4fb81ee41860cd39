"""k-means for curves."""

from functools import partial
from typing import Self

from numpy.typing import ArrayLike

from fd_cluster.base import BaseClusterer
from fd_cluster.kmeans.lloyd import assigned, kmeans, kmeans_from, stop_rule
from fd_cluster.space import Space, as_points, checked_weights, map_weighted
from fd_core.arrays import FloatArray, Seed
from fd_core.data.curves import Curves, stored
from fd_core.data.parameters import generator


class FunctionalKMeans(BaseClusterer):
    """k-means under the mean squared difference between curves.

    Each grid point counts by the width of its cell. With several channels the distances are added,
    each divided by its channel's variance.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    max_iter : int
        The most iterations of one start.
    tol : float
        Stop when no centre moves by more than this times the spread of the curves.
    n_init : int
        How many starts to take the best of. Beyond 16,384 curves (or 512 a cluster, if that is
        more) they compete on a weighted sample, and the best then converges on all curves.
    init : array-like or None
        Curves to start from, one for each cluster, in place of the random starts.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one.
    random_state : int, Generator, RandomState or None
        Seeds the starts.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The mean curves, in the data's units: largest cluster first, or in the order of `init`.
    labels_ : ndarray of shape (n_obs,)
        The nearest centre of each training curve.
    inertia_ : float
        The weighted sum of the squared distances from the curves to their centres.
    n_iter_ : int
        The iterations over all curves that the best start took.

    References
    ----------
    Arthur, D. and Vassilvitskii, S. (2007). k-means++: the advantages of careful seeding.
    Proceedings of the 18th ACM-SIAM Symposium on Discrete Algorithms, 1027–1035.

    Elkan, C. (2003). Using the triangle inequality to accelerate k-means. ICML 2003, 147–153.

    Bachem, O., Lucic, M. and Krause, A. (2018). Scalable k-means clustering via lightweight
    coresets. KDD 2018, 1119–1127.

    Examples
    --------
    >>> model = FunctionalKMeans(2).fit([[0, 0], [1, 1], [2, 2], [9, 7], [9, 9]])
    >>> model.labels_, model.inertia_
    (array([0, 0, 0, 1, 1]), 3.0)
    >>> model.cluster_centers_
    array([[1., 1.],
           [9., 8.]])
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        max_iter: int = 100,
        tol: float = 1e-6,
        n_init: int = 10,
        init: ArrayLike | None = None,
        argvals: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.argvals = argvals
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. A Dask or memory-mapped array is read block by block.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_obs,) or None
            A weight of 2 counts a curve twice.

        Returns
        -------
        self
            The fitted clusterer.
        """
        curves = self._checked_curves(X)
        space = Space.of(curves, checked_weights(sample_weight, curves.n_curves))
        stop = stop_rule(space, self.max_iter, self.tol)
        self._keep_metric(space)
        if self.init is None:
            found = kmeans(space, self.n_clusters, self.n_init, stop, generator(self.random_state))
        else:
            found = kmeans_from(space, self._given_centres(self.init, space.curves), stop)
        self._keep_centres(curves, found.centres)
        self.labels_, self.inertia_, self.n_iter_ = found.labels, found.inertia, found.n_iter
        return self

    def _given_centres(self, init: ArrayLike, curves: Curves) -> FloatArray:
        shape = (self.n_clusters, curves.n_points, curves.n_channels)[: 2 + curves.has_channels]
        wanted = f"init must be None or finite curves of shape {shape}"
        try:
            storage = stored(init)
            block = Curves.of(storage, curves.grid).whole()
        except ValueError as error:
            raise ValueError(f"{wanted}.") from error
        if storage.shape != shape:
            raise ValueError(f"{wanted}; got shape {storage.shape}.")
        return as_points(block).copy()

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score the fit on these curves; higher is better.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_obs,) or None
            A weight of 2 counts a curve twice.

        Returns
        -------
        float
            Minus their inertia.
        """
        curves = self._new_curves(X)
        weights = checked_weights(sample_weight, curves.n_curves)
        return -sum(
            map_weighted(partial(_inertia, as_points(self._centres), self._metric), curves, weights)
        )


def _inertia(*arguments: FloatArray) -> float:
    return assigned(*arguments)[0].objective
