"""The leading eigenvectors of the curves' covariance, by the cheapest route for their shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from fd_core.arrays import FloatArray
from fd_core.curves import Curves
from fd_core.moments import PointwiseMoments
from fd_core.preprocessing.base import batches

# The largest side of a matrix that is formed without first trying iterations. Out of memory it
# is smaller, since every block returns such a matrix.
_DIRECT_IN_MEMORY = 1024
_DIRECT_IN_BLOCKS = 256


@dataclass(frozen=True)
class Centring:
    """Turns curves into centred vectors whose dot product is the grid's weighted one."""

    mean: FloatArray
    root_weights: FloatArray
    total_variance: float

    @classmethod
    def of(cls, curves: Curves) -> Self:
        moments = PointwiseMoments.join(curves.map(_moments))
        weights = np.tile(curves.grid.weights, curves.n_channels)
        total = float(moments.variance @ weights) * curves.n_curves / (curves.n_curves - 1)
        return cls(moments.mean, np.sqrt(weights), total)

    def __call__(self, block: FloatArray) -> FloatArray:
        vectors = block.reshape(len(block), -1) - self.mean
        vectors *= self.root_weights
        return vectors

    def _centred(self, block: FloatArray, least: int = 64) -> Iterator[FloatArray]:
        """Batches less the mean. Weights are cheaper on the small side of a product."""
        rows = block.reshape(len(block), -1)
        return (rows[batch] - self.mean for batch in batches(block, least))

    def project(self, axes: FloatArray, block: FloatArray) -> FloatArray:
        """The coordinates of each curve along the rows of `axes`."""
        weighted = (axes * self.root_weights).T.copy()
        return np.concatenate([vectors @ weighted for vectors in self._centred(block)])

    def scatter(self, block: FloatArray) -> FloatArray:
        total = sum(vectors.T @ vectors for vectors in self._centred(block, least=1024))
        return np.asarray(total * np.outer(self.root_weights, self.root_weights))

    def scatter_times(self, axis: FloatArray, block: FloatArray) -> FloatArray:
        weighted = axis * self.root_weights
        total = sum(vectors @ weighted @ vectors for vectors in self._centred(block))
        return np.asarray(total * self.root_weights)


def _moments(block: FloatArray) -> PointwiseMoments:
    return PointwiseMoments.of(block.reshape(len(block), -1))


def principal_axes(
    curves: Curves, centring: Centring, needed: Callable[[FloatArray], int]
) -> tuple[FloatArray, FloatArray]:
    """The leading variances, falling, and their unit axes as rows.

    `needed` says from some leading variances how many are wanted, which may be more than those.
    """
    n, width = curves.n_curves, len(centring.mean)
    side = min(n, width)
    count = needed(np.zeros(0))
    if not centring.total_variance:
        return np.zeros(count), np.eye(count, width)
    if side > (_DIRECT_IN_MEMORY if curves.in_memory else _DIRECT_IN_BLOCKS):
        count = max(count, 8)
        while count <= side // 8:
            variances, axes = _by_lanczos(curves, centring, count)
            if (enough := needed(variances)) <= count:
                return variances[:enough], _signed(axes[:, :enough])
            count *= 4
    if width <= n:
        first, *others = curves.map(centring.scatter)
        squares, axes = np.linalg.eigh(sum(others, first))
    else:
        vectors = centring(curves.whole())
        squares, axes = np.linalg.eigh(vectors @ vectors.T)
    variances = squares[::-1].clip(0) / (n - 1)
    count = min(needed(variances), side)
    axes = axes[:, ::-1][:, :count]
    return variances[:count], _signed(axes if width <= n else np.linalg.qr(vectors.T @ axes)[0])


def _by_lanczos(curves: Curves, centring: Centring, count: int) -> tuple[FloatArray, FloatArray]:
    """Each step is one pass over the blocks, until the result is exact but for rounding."""
    width, total = len(centring.mean), centring.total_variance

    def times(axis: FloatArray) -> FloatArray:
        parts = curves.map(partial(centring.scatter_times, axis.ravel()))
        # As shares of the total, since ARPACK's test of convergence has an absolute floor.
        return sum(parts[1:], parts[0]) / ((curves.n_curves - 1) * total)

    start = np.random.default_rng(0).standard_normal(width)
    shares, axes = eigsh(LinearOperator((width, width), times, dtype=float), count, v0=start)
    falling = np.argsort(-shares)
    return shares[falling].clip(0) * total, axes[:, falling]


def _signed(columns: FloatArray) -> FloatArray:
    """As rows with a positive peak; of peaks equal but for rounding, the first counts."""
    sizes = np.abs(columns)
    peaks = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return np.ascontiguousarray((columns * np.sign(columns[peaks, np.arange(len(peaks))])).T)
