"""Products of centred curves, with no centred copy of them all.

A block's channels lie end to end here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.kernels.moments_kernel import along_axes, subtract
from fd_core.parallel import map_products, map_ranges

_CACHED_VALUES = 1 << 15
# Up to here a dot product for each axis beats a matrix product, which first repacks the curves.
_FEW_AXES = 4


def _less(
    origin: FloatArray, X: FloatArray, sums: FloatArray, least: int
) -> Iterator[tuple[slice, FloatArray]]:
    """Runs of at least `least` rows less `origin`, each in the same buffer, which stays cached."""
    step = max(least, _CACHED_VALUES // X.shape[1])
    buffer = np.empty((min(step, len(X)), X.shape[1]))
    for start in range(0, len(X), step):
        rows, gaps = slice(start, start + step), buffer[: len(X) - start]
        subtract(X[rows], origin, gaps, sums)
        yield rows, gaps


def _step(X: FloatArray, least: int) -> int:
    """Rows for a range: few enough for several ranges, and for Ctrl-C not to wait long."""
    return max(least, min(-(-len(X) // 8), (1 << 21) // X.shape[1]), (1 << 16) // X.shape[1])


@dataclass(frozen=True)
class Scatter:
    """The mean of some curves, and the sums of the products of their departures from it."""

    count: int
    mean: FloatArray
    products: FloatArray

    @classmethod
    def of(cls, block: FloatArray) -> Self:
        X = block.reshape(len(block), -1)
        # So near the mean that the correction costs no digits, and exact where nothing varies.
        origin = X[0] + (X[:: 1 + len(X) // 64] - X[0]).mean(axis=0)

        def of_range(rows: slice) -> tuple[FloatArray, FloatArray]:
            sums, products = np.zeros(X.shape[1]), np.zeros((X.shape[1], X.shape[1]))
            for _, gaps in _less(origin, X[rows], sums, least=1024):
                products += gaps.T @ gaps
            return sums, products

        # Each range returns a square as wide as the curves, which must stay small beside it.
        width = X.shape[1]
        parts = map_products(of_range, len(X), width + width**2 / 16, _step(X, 4 * width))
        sums, products = (sum(one[1:], one[0]) for one in zip(*parts, strict=True))
        shift = sums / len(X)
        return cls(len(X), origin + shift, products - np.outer(sums, shift))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        counts = np.array([part.count for part in parts])
        gaps = np.array([part.mean - parts[0].mean for part in parts])
        shift = counts @ gaps / counts.sum()
        between = (gaps - shift).T * counts @ (gaps - shift)
        products = sum((part.products for part in parts), between)
        return cls(int(counts.sum()), parts[0].mean + shift, products)


def project(mean: FloatArray, axes: FloatArray, block: FloatArray) -> FloatArray:
    """The dot product of each centred curve with each row of `axes`."""
    X, scores = block.reshape(len(block), -1), np.empty((len(block), len(axes)))

    def of_range(rows: slice) -> None:
        if len(axes) <= _FEW_AXES:
            along_axes(X[rows], mean, axes, np.empty(len(mean)), scores[rows])
        else:
            for run, gaps in _less(mean, X[rows], np.zeros(len(mean)), least=64):
                np.matmul(gaps, axes.T, out=scores[rows][run])

    map_products(of_range, len(X), len(mean) + axes.size / 8, _step(X, 32))
    return scores


def scatter_times(mean: FloatArray, axis: FloatArray, block: FloatArray) -> FloatArray:
    """`Scatter.products` about this `mean`, times `axis`."""
    X = block.reshape(len(block), -1)

    def of_range(rows: slice) -> FloatArray:
        pull, scores = np.zeros((1, len(mean))), np.empty((rows.stop - rows.start, 1))
        along_axes(X[rows], mean, axis[None], np.empty(len(mean)), scores, pull)
        return pull

    total: FloatArray = np.sum(map_ranges(of_range, len(X), len(mean), _step(X, 32)), axis=(0, 1))
    return total
