"""The leading eigenvectors of the curves' covariance.

A small covariance or Gram matrix is formed and decomposed. A large one costs the cube of its side,
so Lanczos's method finds its few leading axes by passes over the curves instead.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from fd_core.arrays import FloatArray
from fd_core.data.curves import Curves
from fd_core.kernels.moments import PointwiseMoments
from fd_core.parallel import one_blas_thread
from fd_core.preprocessing.products import scatter, scatter_times

_SMALL_SIDE = 256
# For more axes than one in so many, forming the matrix is quicker; but it takes more memory.
_SIDE_AN_AXIS_IN_MEMORY, _SIDE_AN_AXIS_IN_BLOCKS = 32, 8
_SIDE_A_RESTART = 200  # so many restarts cost as much as the matrix


@dataclass(frozen=True)
class PrincipalAxes:
    """The falling `variances` of (x − mean)·root_weights along the rows of `axes`."""

    mean: FloatArray
    root_weights: FloatArray
    total_variance: float
    variances: FloatArray
    axes: FloatArray


def principal_axes(curves: Curves, count: int, share: float) -> PrincipalAxes:
    """The `count` leading axes or, if that is 0, those that explain this `share`."""
    n, root = curves.n_curves, np.sqrt(np.tile(curves.grid.weights, curves.n_channels))
    moments = PointwiseMoments.join(curves.map(PointwiseMoments.of))
    mean, total = moments.mean, float(moments.variance @ root**2) * n / (n - 1)
    if not total:
        return PrincipalAxes(mean, root, 0, np.zeros(count or 1), np.eye(count or 1, len(root)))

    def needed(variances: FloatArray) -> int:
        return count or int(variances.cumsum().searchsorted(share * total)) + 1

    side, tried = min(n, len(root)), count or 4
    most = side // (_SIDE_AN_AXIS_IN_MEMORY if curves.in_memory else _SIDE_AN_AXIS_IN_BLOCKS)
    with suppress(ArpackNoConvergence):  # variances that lie too close together
        while side > _SMALL_SIDE and tried <= most:
            variances, axes = _by_lanczos(curves, mean, root, total, tried)
            if (kept := needed(variances)) <= tried:
                axes = with_positive_peaks(axes[:, :kept])
                return PrincipalAxes(mean, root, total, variances[:kept], axes)
            # No later axis explains more than the last one found.
            lacking = (share * total - variances.sum()) / max(variances[-1], 1e-16 * total)
            tried = 2 * (tried + int(lacking))

    if wide := n < len(root):
        gaps = curves.whole().reshape(n, -1) - mean
        gaps *= root
        matrix = gaps @ gaps.T
    else:
        matrix = np.sum(curves.map(partial(scatter, mean)), axis=0) * np.outer(root, root)
    if count:
        with one_blas_thread:
            values, vectors = eigh(matrix, subset_by_index=(side - count, side - 1))
    else:
        values, vectors = np.linalg.eigh(matrix)
    variances = values[::-1].clip(0) / (n - 1)
    axes = vectors[:, ::-1][:, : needed(variances)]
    if wide:
        axes = np.linalg.qr(gaps.T @ axes)[0]
    return PrincipalAxes(mean, root, total, variances[: axes.shape[1]], with_positive_peaks(axes))


def _by_lanczos(
    curves: Curves, mean: FloatArray, root: FloatArray, total: float, count: int
) -> tuple[FloatArray, FloatArray]:
    """The falling variances, and their axes as columns. Each step is one pass over the blocks."""

    def times(axis: FloatArray) -> FloatArray:
        parts = curves.map(partial(scatter_times, mean, axis.ravel() * root))
        # As shares of the total, since ARPACK's test of convergence has an absolute floor.
        return sum(parts[1:], parts[0]) * root / ((curves.n_curves - 1) * total)

    operator = LinearOperator(2 * root.shape, times, dtype=float)
    start = np.random.default_rng(0).standard_normal(len(root))
    restarts = 2 + min(curves.n_curves, len(root)) // _SIDE_A_RESTART if curves.in_memory else None
    with one_blas_thread:
        shares, axes = eigsh(
            operator, count, v0=start, ncv=2 * count + 4, maxiter=restarts, tol=1e-10
        )
    falling = np.argsort(-shares)
    return shares[falling].clip(0) * total, axes[:, falling]


def with_positive_peaks(columns: FloatArray) -> FloatArray:
    """As rows with a positive peak; of peaks equal but for rounding, the first counts."""
    sizes = np.abs(columns)
    peaks = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return np.ascontiguousarray((columns * np.sign(columns[peaks, np.arange(len(peaks))])).T)
