"""Products of centred curves, with no centred copy of them all.

A block's channels lie end to end here.
"""

from collections.abc import Iterator

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.kernels.moments_kernel import along_axes
from fd_core.parallel import map_products, map_ranges

_CACHED_VALUES = 1 << 15
# Up to here a dot product for each axis beats a matrix product, which first repacks the curves.
_FEW_AXES = 4


def _centred(mean: FloatArray, X: FloatArray, least: int) -> Iterator[FloatArray]:
    """Runs of at least `least` rows less `mean`, short enough to stay in the cache."""
    step = max(least, _CACHED_VALUES // X.shape[1])
    return (X[start : start + step] - mean for start in range(0, len(X), step))


def _step(X: FloatArray, least: int) -> int:
    """Rows for a range: few enough for several ranges, and for Ctrl-C not to wait long."""
    return max(least, min(-(-len(X) // 8), (1 << 21) // X.shape[1]), (1 << 16) // X.shape[1])


def scatter(mean: FloatArray, block: FloatArray) -> FloatArray:
    """The sums of the products of the curves' departures from `mean`."""
    X, width = block.reshape(len(block), -1), len(mean)

    def of_range(rows: slice) -> FloatArray:
        return np.asarray(sum(gaps.T @ gaps for gaps in _centred(mean, X[rows], 1024)))

    # Each range returns a square as wide as the curves, which must stay small beside it.
    parts = map_products(of_range, len(X), width + width**2 / 16, _step(X, 4 * width))
    return sum(parts[1:], parts[0])


def project(mean: FloatArray, axes: FloatArray, block: FloatArray) -> FloatArray:
    """The dot product of each centred curve with each row of `axes`."""
    X, scores = block.reshape(len(block), -1), np.empty((len(block), len(axes)))

    def of_range(rows: slice) -> None:
        if len(axes) <= _FEW_AXES:
            along_axes(X[rows], mean, axes, np.empty(len(mean)), scores[rows])
        else:
            scores[rows] = np.vstack([gaps @ axes.T for gaps in _centred(mean, X[rows], 64)])

    map_products(of_range, len(X), len(mean) + axes.size / 8, _step(X, 32))
    return scores


def scatter_times(mean: FloatArray, axis: FloatArray, block: FloatArray) -> FloatArray:
    """`scatter` times `axis`."""
    X = block.reshape(len(block), -1)

    def of_range(rows: slice) -> FloatArray:
        products, scores = np.zeros((1, len(mean))), np.empty((rows.stop - rows.start, 1))
        along_axes(X[rows], mean, axis[None], np.empty(len(mean)), scores, products)
        return products

    total: FloatArray = np.sum(map_ranges(of_range, len(X), len(mean), _step(X, 32)), axis=(0, 1))
    return total
