"""The leading eigenvectors of the curves' covariance, by the cheapest route for their shape."""

from collections.abc import Iterator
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
from fd_core.preprocessing.products import Scatter, scatter_times

# The largest side of a matrix that is formed without first trying iterations. Out of memory it
# is smaller, since every block returns such a matrix.
_DIRECT_IN_MEMORY = 1024
_DIRECT_IN_BLOCKS = 256
_FIRST_TRY = 8
# A few axes are iterated for in smaller matrices too, but not for long.
_SIDE_AN_AXIS = 200
_RESTARTS = 2


@dataclass(frozen=True)
class PrincipalAxes:
    """The falling `variances` of (x − mean)·root_weights along the rows of `axes`."""

    mean: FloatArray
    root_weights: FloatArray
    total_variance: float
    variances: FloatArray
    axes: FloatArray


@dataclass(frozen=True)
class _Wanted:
    """A number of axes or, if that is 0, enough of them for a share of the variance."""

    count: int
    share: float

    def among(self, variances: FloatArray, total: float) -> int:
        """How many; more than these leading `variances` if they do not suffice."""
        return self.count or int(np.searchsorted(variances.cumsum(), self.share * total)) + 1


def principal_axes(curves: Curves, count: int, share: float) -> PrincipalAxes:
    """The `count` leading axes or, if that is 0, those that explain this `share`."""
    n, wanted = curves.n_curves, _Wanted(count, share)
    root = np.sqrt(np.tile(curves.grid.weights, curves.n_channels))
    side = min(n, len(root))
    large = side > (_DIRECT_IN_MEMORY if curves.in_memory else _DIRECT_IN_BLOCKS)
    iterate = large or 0 < count <= side // _SIDE_AN_AXIS - 1
    if iterate or n < len(root):
        moments = PointwiseMoments.join(curves.map(PointwiseMoments.of))
        mean, total = moments.mean, float((moments.variance * root**2).sum()) * n / (n - 1)
        if not total:
            least = count or 1
            return PrincipalAxes(mean, root, 0, np.zeros(least), np.eye(least, len(root)))
        # Variances that lie close together take many passes; then a small matrix is cheaper.
        restarts = None if large else _RESTARTS
        with suppress(ArpackNoConvergence):
            for tried in _growing(count or _FIRST_TRY, side // 8 if iterate else 0):
                variances, axes = _by_lanczos(curves, mean, root, total, tried, restarts)
                if (enough := wanted.among(variances, total)) <= tried:
                    enough_axes = with_positive_peaks(axes[:, :enough])
                    return PrincipalAxes(mean, root, total, variances[:enough], enough_axes)
    if n < len(root):
        vectors = curves.whole().reshape(n, -1) - mean
        vectors *= root
        variances, mixes = _leading(vectors @ vectors.T / (n - 1), wanted)
        axes = np.linalg.qr((mixes.T @ vectors).T)[0]
    else:
        scatter = Scatter.join(curves.map(Scatter.of))
        covariance = scatter.products * np.outer(root, root / (n - 1))
        mean, total = scatter.mean, float(covariance.trace())
        variances, axes = _leading(covariance, wanted)
    return PrincipalAxes(mean, root, total, variances, with_positive_peaks(axes))


def _growing(count: int, most: int) -> Iterator[int]:
    while count <= most:
        yield count
        count *= 4


def _leading(matrix: FloatArray, wanted: _Wanted) -> tuple[FloatArray, FloatArray]:
    """The wanted eigenvalues of a covariance, falling, and their vectors as columns."""
    side, total = len(matrix), float(matrix.trace())
    few = wanted.count or _FIRST_TRY
    values = vectors = np.empty(0)
    if 8 * few <= side:  # a few vectors take half the time of all
        with one_blas_thread:
            values, vectors = eigh(matrix, subset_by_index=(side - few, side - 1))
    if wanted.among(values[::-1], total) > len(values):
        values, vectors = np.linalg.eigh(matrix)
    variances = values[::-1].clip(0)
    enough = wanted.among(variances, total)
    return variances[:enough], vectors[:, ::-1][:, :enough]


def _by_lanczos(
    curves: Curves,
    mean: FloatArray,
    root: FloatArray,
    total: float,
    count: int,
    restarts: int | None,
) -> tuple[FloatArray, FloatArray]:
    """Each step is one pass over the blocks, until the result is exact but for rounding."""

    def times(axis: FloatArray) -> FloatArray:
        parts = curves.map(partial(scatter_times, mean, axis.ravel() * root))
        # As shares of the total, since ARPACK's test of convergence has an absolute floor.
        return sum(parts[1:], parts[0]) * root / ((curves.n_curves - 1) * total)

    start = np.random.default_rng(0).standard_normal(len(root))
    with one_blas_thread:
        shares, axes = eigsh(
            LinearOperator(2 * root.shape, times, dtype=float), count, v0=start, maxiter=restarts
        )
    falling = np.argsort(-shares)
    return shares[falling].clip(0) * total, axes[:, falling]


def with_positive_peaks(columns: FloatArray) -> FloatArray:
    """As rows with a positive peak; of peaks equal but for rounding, the first counts."""
    sizes = np.abs(columns)
    peaks = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return np.ascontiguousarray((columns * np.sign(columns[peaks, np.arange(len(peaks))])).T)
