"""A mixture of Gaussians with full covariances, fitted by expectation–maximisation.

A Gaussian's log density is linear in the products of the pairs of (1, z), and the sums of those
products are its sufficient statistics.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels.mixture_kernel import log_coefficients, step
from fd_core.parallel import map_ranges

T = TypeVar("T")


def _over_points(function: Callable[[slice], T], Z: FloatArray, forms: FloatArray) -> list[T]:
    cost = 10 * len(forms) + forms.size / 4
    return map_ranges(function, len(Z), cost, max(256, int(2e5 / cost)))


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
    def degenerate(self) -> bool:
        """Whether one of several components has too few points for a covariance."""
        return len(self.sums) > 1 and round(float(self.sums[:, 0].min())) <= self.size

    @property
    def n_parameters(self) -> int:
        return self.sums.size - 1

    def posterior(self, Z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each point's probability of each component, and its log density."""
        forms = log_coefficients(self.sums, self.size, self.ridge)
        responsibilities, densities = np.empty((len(Z), len(forms))), np.empty(len(Z))
        _over_points(
            lambda rows: step(Z[rows], forms, None, None, responsibilities[rows], densities[rows]),
            Z,
            forms,
        )
        return responsibilities, densities


def _sums(Z: FloatArray, forms: FloatArray, labels: IntArray | None) -> tuple[FloatArray, float]:
    """The components' sums, and the mean log density."""

    def of_range(rows: slice) -> tuple[FloatArray, float]:
        sums = np.empty(forms.shape)
        return sums, step(Z[rows], forms, None if labels is None else labels[rows], sums)

    sums, likelihoods = zip(*_over_points(of_range, Z, forms), strict=True)
    return sum(sums[1:], sums[0]), sum(likelihoods) / len(Z)


def fit_mixture(
    Z: FloatArray, labels: IntArray, ridge: float, max_iter: int, tol: float
) -> tuple[Mixture, int, bool]:
    """The mixture that EM reaches from these labels, its iterations, and whether it converged.

    `Z` is standardised. EM stops when the mean log density changes by less than `tol`.
    """
    size, before = Z.shape[1], -np.inf
    sums, _ = _sums(Z, np.zeros((labels.max() + 1, (size + 1) * (size + 2) // 2)), labels)
    for n_iter in range(1, max_iter + 1):
        sums, likelihood = _sums(Z, log_coefficients(sums, size, ridge), None)
        if abs(likelihood - before) < tol:
            return Mixture(sums, size, ridge), n_iter, True
        before = likelihood
    return Mixture(sums, size, ridge), max_iter, False
