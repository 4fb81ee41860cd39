"""A mixture of Gaussians with full covariances, fitted by expectation–maximisation.

A Gaussian's log density is linear in the products of the pairs of (1, z), and the sums of those
products are its sufficient statistics. So either step is one matrix product for all components.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

import numpy as np

from fd_core._kernels.mixture import log_coefficients, normalise
from fd_core.arrays import FloatArray, IntArray
from fd_core.parallel import map_ranges, one_blas_thread

T = TypeVar("T")

_VALUES_A_PART = 1 << 16
_VALUES_KEPT = 1 << 25


@cache
def _pairs(size: int) -> tuple[IntArray, IntArray]:
    return np.triu_indices(size + 1)


def _products(Z: FloatArray) -> FloatArray:
    """A row for each pair of (1, z), and a column for each point."""
    first, second = _pairs(Z.shape[1])
    extended = np.ones((Z.shape[1] + 1, len(Z)))
    extended[1:] = Z.T
    return extended[first] * extended[second]


def _over_parts(function: Callable[[slice], T], Z: FloatArray, n_components: int) -> list[T]:
    """`function` of ranges of the points whose products stay in the cache."""
    n_pairs = len(_pairs(Z.shape[1])[0])
    cost = n_pairs + n_components * (10 + n_pairs / 8)
    return map_ranges(function, len(Z), cost, max(64, _VALUES_A_PART // n_pairs))


@dataclass(frozen=True)
class Mixture:
    """Components of `size` coordinates, by their `sums`; `ridge` is added to every variance."""

    sums: FloatArray
    size: int
    ridge: float

    @property
    def weights(self) -> FloatArray:
        return np.asarray(self.sums[:, 0] / self.sums[:, 0].sum())

    @property
    def means(self) -> FloatArray:
        return self.sums[:, 1 : 1 + self.size] / self.sums[:, :1]

    @property
    def n_parameters(self) -> int:
        return self.sums.size - 1

    def posterior(self, Z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each point's probability of each component, and its log density."""
        coefficients = log_coefficients(self.sums, self.size, self.ridge)
        chances, densities = np.empty((len(Z), len(self.sums))), np.empty(len(Z))

        def of_part(rows: slice) -> None:
            np.matmul(_products(Z[rows]).T, coefficients.T, out=chances[rows])
            normalise(chances[rows], densities[rows])

        with one_blas_thread:
            _over_parts(of_part, Z, len(self.sums))
        return chances, densities


def fit_mixture(
    Z: FloatArray, labels: IntArray, ridge: float, max_iter: int, tol: float
) -> tuple[Mixture, int, bool]:
    """The mixture that EM reaches from these labels, its iterations, and whether it converged.

    `Z` is standardised. EM stops when the mean log density changes by less than `tol`.
    """
    (n, size), clusters = Z.shape, np.arange(labels.max() + 1)
    room = _VALUES_KEPT // len(_pairs(size)[0])
    kept: dict[int, FloatArray] = {}

    def start(rows: slice) -> FloatArray:
        products = _products(Z[rows])
        if rows.stop <= room:
            kept[rows.start] = products
        return np.asarray((labels[rows] == clusters[:, None]) @ products.T)

    def step(coefficients: FloatArray, rows: slice) -> tuple[float, FloatArray]:
        products = kept[rows.start] if rows.stop <= room else _products(Z[rows])
        chances = products.T @ coefficients.T
        return normalise(chances), chances.T @ products.T

    with one_blas_thread:
        parts, before = _over_parts(start, Z, len(clusters)), -np.inf
        sums = sum(parts[1:], parts[0])
        for n_iter in range(1, max_iter + 1):
            found = _over_parts(partial(step, log_coefficients(sums, size, ridge)), Z, len(sums))
            likelihood = sum(part[0] for part in found) / n
            sums = sum((part[1] for part in found[1:]), found[0][1])
            if abs(likelihood - before) < tol:
                return Mixture(sums, size, ridge), n_iter, True
            before = likelihood
    return Mixture(sums, size, ridge), max_iter, False
