"""k-means under dynamic time warping."""

import numpy as np
from numpy.typing import ArrayLike

from fd_cluster.shape.aligned_kmeans import AlignedKMeans
from fd_cluster.shape.dtw import DTW, band_cells, band_radius
from fd_core.arrays import FloatArray, Seed
from fd_core.preprocessing.registration.resampling import EvenGrid

# To trace its paths, a thread holds 8 bytes for each cell of the band.
MOST_CELLS = 25_000_000


class DTWKMeans(AlignedKMeans):
    """Cluster curves whose features come early or late, by dynamic time warping.

    The distance is `dtw_distance`, so level and amplitude count. Several channels are each divided
    by their standard deviation. Centres are found by DTW barycentre averaging.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    window : float in [0, 1]
        How far apart matched points may lie, as a share of the curve. The band may hold 25 million
        pairs of points: enough for curves of 11,000 points at 0.1, or 5,000 at 1.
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
        The barycentres.
    labels_ : ndarray of shape (n_obs,)
        The cluster of each training curve.
    inertia_ : float
        The sum of the squared distances to the nearest centres.
    n_iter_ : int
        The iterations of the last run, which takes the best start over all curves.

    References
    ----------
    Petitjean, Ketterlin and Gançarski (2011). A global averaging method for dynamic time warping,
    with applications to clustering. Pattern Recognition 44(3), 678–693.

    Examples
    --------
    >>> peaks = [[0, 4, 0, 0, 0], [0, 0, 0, 4, 0]]
    >>> dips = [[0, -1, 0, 0, 0], [0, 0, -1, 0, 0]]
    >>> model = DTWKMeans(2, window=0.5, random_state=0).fit(peaks + dips)
    >>> model.labels_ == model.labels_[0], model.inertia_
    (array([ True,  True, False, False]), 0.0)
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        window: float = 0.1,
        init: ArrayLike | None = None,
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-5,
        random_state: Seed = None,
        argvals: ArrayLike | None = None,
    ) -> None:
        super().__init__(n_clusters, argvals=argvals)
        self.window = window
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _settle(self, X: FloatArray, even: EvenGrid) -> None:
        n_points = len(even.points)
        self._even, self._radius, self._first = (
            even,
            band_radius(self.window, n_points),
            X[0].copy(),
        )
        if (cells := band_cells(n_points, self._radius)) > MOST_CELLS:
            raise ValueError(
                f"Curves of {n_points:,} points have {cells:,} pairs of points within "
                f"`window={self.window:g}`, and the limit is {MOST_CELLS:,}. "
                "Narrow the window, or average the curves down to fewer points."
            )

    def _prepare(self, block: FloatArray) -> FloatArray:
        return self._even.resample(block) / self.channel_scales_[:, None]

    def _restore(self, centres: FloatArray) -> FloatArray:
        # A channel that is the same in all curves has an infinite scale, and was left out.
        scales = self.channel_scales_[:, None]
        restored = self._even.restore(centres) * np.nan_to_num(scales, posinf=0)
        return np.where(np.isinf(scales), self._first, restored)

    def _space(self, curves: FloatArray) -> DTW:
        return DTW(curves, self._radius)

    def _trial_space(self, curves: FloatArray) -> DTW:
        # Barycentres need not settle between assignments to tell a good start from a bad one.
        return DTW(curves, self._radius, barycentre_steps=1)
