"""The dynamic time warping (DTW) distance, its bounds and its barycentres."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from fd_cluster.shape.pairs import distance_matrix, map_pairs
from fd_core.arrays import FloatArray, IntArray
from fd_core.data.curves import as_curves
from fd_core.data.parameters import check_number
from fd_core.kernels.dtw_kernel import add_matches, squared_dtw, squared_lb_keogh
from fd_core.parallel import map_ranges

# A barycentre has settled once no point moves by this share of its range.
_SETTLED = 1e-12


def dtw_distance(x: ArrayLike, y: ArrayLike, *, window: float = 1.0) -> float:
    """Measure the dynamic time warping distance between two curves.

    It is the root of the least sum of squared differences along a path that matches every point of
    each curve to at least one of the other, in order. Channels share the path, and are not scaled.

    Parameters
    ----------
    x, y : array-like of shape (n_points[, n_channels])
        The curves, which may differ in length.
    window : float in [0, 1]
        How far apart matched points may lie, as a share of the longer curve, rounded down to whole
        points (a Sakoe–Chiba band). A difference in length is allowed on top. At 0, curves of equal
        length get their Euclidean distance.

    Returns
    -------
    float
        The distance.

    References
    ----------
    Sakoe and Chiba (1978). Dynamic programming algorithm optimization for spoken word recognition.
    IEEE Transactions on Acoustics, Speech, and Signal Processing 26(1), 43–49.

    Examples
    --------
    >>> dtw_distance([0, 3, 0, 0], [0, 0, 4, 0])
    1.0
    >>> dtw_distance([0, 3, 0, 0], [0, 0, 4, 0], window=0)
    5.0
    """
    curves = [np.asanyarray(curve) for curve in (x, y)]
    for name, curve in zip("xy", curves, strict=True):
        if curve.ndim not in (1, 2):
            raise ValueError(
                f"{name} must have the shape (n_points,) or (n_points, n_channels); "
                f"got {curve.shape}."
            )
    return float(pairwise_dtw(curves[0][None], curves[1][None], window=window)[0, 0])


def pairwise_dtw(X: ArrayLike, Y: ArrayLike | None = None, *, window: float = 1.0) -> FloatArray:
    """Measure `dtw_distance` between all pairs of curves.

    Parameters
    ----------
    X : array-like of shape (n_x, n_points[, n_channels])
        Curves.
    Y : array-like of shape (n_y, n_points_y[, n_channels]) or None
        Other curves; None for `X`.
    window : float in [0, 1]
        As for `dtw_distance`.

    Returns
    -------
    ndarray of shape (n_x, n_y)
        The distances.

    Examples
    --------
    >>> pairwise_dtw([[0, 3, 0, 0], [0, 0, 4, 0], [0, 0, 0, 0]])
    array([[0., 1., 3.],
           [1., 0., 4.],
           [3., 4., 0.]])
    """
    A = as_curves(X).whole()
    B = A if Y is None else as_curves(Y).whole()
    if A.shape[1] != B.shape[1]:
        raise ValueError(
            f"The curves must have the same number of channels; got {A.shape[1]} and {B.shape[1]}."
        )
    return DTW(A, band_radius(window, max(A.shape[2], B.shape[2]))).matrix(B)


def band_radius(window: float, n_points: int) -> int:
    """The window in points. The small term keeps 0.29 × 100 from rounding down to 28."""
    return min(int(check_number("window", window, 0, 1) * n_points + 1e-9), n_points - 1)


def band_cells(n_points: int, radius: int) -> int:
    """The number of pairs of points that may be matched."""
    return n_points * (2 * radius + 1) - radius * (radius + 1)


@dataclass(frozen=True)
class DTW:
    """A block of curves under DTW in a band; an `AlignedSpace`."""

    curves: FloatArray
    radius: int
    barycentre_steps: int = 30

    def matrix(self, others: FloatArray) -> FloatArray:
        n_others = None if others is self.curves else len(others)
        measure = partial(self._measure, others)
        return distance_matrix(measure, len(self.curves), n_others, self._cost(others))

    def distances(self, centres: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        def measure(pairs: slice) -> FloatArray:
            return self._measure(centres, rows[pairs], columns[pairs])

        return np.concatenate(map_pairs(measure, len(rows), self._cost(centres)))

    def lower_bounds(self, centres: FloatArray) -> FloatArray:
        """LB_Keogh: each point is at least as far as the range of the centre in its band."""
        low, high = (f(centres, 2 * self.radius + 1) for f in (minimum_filter1d, maximum_filter1d))
        out = np.empty((len(self.curves), len(centres)))

        def bound(rows: slice) -> None:
            squared_lb_keogh(self.curves[rows], low, high, out[rows])

        map_ranges(bound, len(out), centres.size / 4)
        return np.sqrt(out, out=out)

    def drift(self, old: FloatArray, new: FloatArray) -> FloatArray:
        # A path meets each point of a centre once, and has fewer than n_points further steps.
        squares = np.square(new - old).sum(axis=1)
        total, n_points = squares.sum(axis=1), squares.shape[1]
        repeats = np.minimum(2 * self.radius * total, n_points * squares.max(axis=1))
        return np.asarray(np.sqrt(total + repeats))

    def losses(self, distances: FloatArray) -> FloatArray:
        return np.square(distances)

    def average(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        """Move each point of a centre to the mean of the points matched to it, until none moves."""
        rows = np.arange(len(labels))
        for _ in range(self.barycentre_steps):
            old, centres = centres, centres + self._mean_residuals(centres, rows, labels[rows])
            moved = np.abs(centres - old).max(axis=(1, 2)) > _SETTLED * np.ptp(old, axis=(1, 2))
            if not len(rows := rows[moved[labels[rows]]]):
                break
        return centres

    def align(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        rows, targets = np.arange(len(labels)), centres[labels]
        sums = residuals, counts = np.zeros_like(targets), np.zeros_like(targets[:, 0])

        def match(pairs: slice) -> None:
            add_matches(self.curves, targets, rows[pairs], rows[pairs], self.radius, *sums)

        map_pairs(match, len(rows), self._cost(centres))
        return np.asarray(targets + residuals / counts[:, None])

    def _mean_residuals(self, centres: FloatArray, rows: IntArray, labels: IntArray) -> FloatArray:
        def match(pairs: slice) -> tuple[FloatArray, FloatArray]:
            sums = np.zeros_like(centres), np.zeros_like(centres[:, 0])
            add_matches(self.curves, centres, rows[pairs], labels[pairs], self.radius, *sums)
            return sums

        residuals, counts = zip(*map_pairs(match, len(rows), self._cost(centres)), strict=True)
        return np.asarray(sum(residuals) / np.maximum(sum(counts), 1)[:, None])

    def _measure(self, others: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        out = np.empty(len(rows))
        squared_dtw(self.curves, others, rows, columns, self.radius, out)
        return np.sqrt(out, out=out)

    def _cost(self, others: FloatArray) -> float:
        shorter, longer = sorted([self.curves.shape[2], others.shape[2]])
        width = min(2 * self.radius + 1 + longer - shorter, shorter)
        return float(others.shape[1] * longer * (1 + width / 8))
