"""k-Shape."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_cluster.shape.aligned_kmeans import AlignedKMeans
from fd_cluster.shape.sbd import SBD, unit_shapes
from fd_core.arrays import FloatArray, Seed


class KShape(AlignedKMeans):
    """Cluster curves by shape, whatever their level, amplitude and shift.

    Each channel of each curve is z-normalised. The distance is 1 less the greatest normalised
    cross-correlation over all shifts, which the channels share. A centre is the leading eigenvector
    of its members, each shifted to match it. Flat curves count as one shape.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    init : array-like of shape (n_clusters, n_points[, n_channels]) or None
        The centres of a single start; None to draw `n_init` starts by k-means++.
    n_init : int
        The number of starts. Beyond 1,000 curves they are compared on a sample.
    max_iter : int
        The most iterations of a start.
    tol : float
        A start stops once an iteration lowers the inertia by less than this share.
    random_state : int, Generator, RandomState or None
        Seeds the starts.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one. Curves on an uneven grid are interpolated to an even one.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The shapes, with the mean 0 and the standard deviation 1.
    labels_ : ndarray of shape (n_obs,)
        The cluster of each training curve.
    inertia_ : float
        The sum of the distances to the nearest centres; they are squares already.
    n_iter_ : int
        The iterations of the last run, which takes the best start over all curves.

    References
    ----------
    Paparrizos and Gravano (2015). k-Shape: efficient and accurate clustering of time series.
    Proceedings of ACM SIGMOD, 1855–1870.

    Examples
    --------
    >>> spikes = [[0, 1, 0, 0, 0, 0], [5, 5, 5, 9, 5, 5]]
    >>> steps = [[0, 0, 0, 1, 1, 1], [2, 2, 8, 8, 8, 8]]
    >>> labels = KShape(2, random_state=0).fit_predict(spikes + steps)
    >>> labels == labels[0]
    array([ True,  True, False, False])
    """

    min_points = 2
    expected_failed_checks: ClassVar = {
        "check_clustering": "Its curves of two points have two shapes, too few for three clusters."
    }

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        init: ArrayLike | None = None,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-5,
        random_state: Seed = None,
        argvals: ArrayLike | None = None,
    ) -> None:
        super().__init__(n_clusters, argvals=argvals)
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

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
            Minus the sum of the distances to the nearest centres, as in `inertia_`.
        """
        distances = self._new_curves(X, in_runs=True).map(self._row_task("_to_centres"))
        return -float(sum(part.min(axis=1).sum() for part in distances))

    def _prepare(self, block: FloatArray) -> FloatArray:
        return unit_shapes(self._even.resample(block))

    def _restore(self, centres: FloatArray) -> FloatArray:
        n_varying = (np.abs(centres) > 0).any(axis=2).sum(axis=1)[:, None, None]
        return self._even.restore(centres * np.sqrt(n_varying * centres.shape[2]))

    def _space(self, curves: FloatArray) -> SBD:
        return SBD(curves)
