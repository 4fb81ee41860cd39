"""A mixture of Gaussians with full covariances, fitted by expectation–maximisation.

A Gaussian's log density is linear in the products of the pairs of (1, z), and the sums of those
products are its sufficient statistics. So either step is one matrix product for all components.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray

_VALUES_A_PART = 1 << 17
_VALUES_KEPT = 1 << 24
# exp of anything lower is lost beside 1, and subnormal numbers are slow.
_LEAST_LOG = -200.0


@cache
def _pairs(size: int) -> tuple[IntArray, IntArray]:
    return np.triu_indices(size + 1)


def _products(Z: FloatArray) -> FloatArray:
    """A row for each pair of (1, z), and a column for each point."""
    first, second = _pairs(Z.shape[1])
    extended = np.ones((Z.shape[1] + 1, len(Z)))
    extended[1:] = Z.T
    return extended[first] * extended[second]


def _parts(Z: FloatArray) -> Iterator[slice]:
    step = max(64, _VALUES_A_PART // len(_pairs(Z.shape[1])[0]))
    return (slice(start, start + step) for start in range(0, len(Z), step))


def _normalise(logs: FloatArray) -> FloatArray:
    """Turn each column of joint log densities into probabilities; return the log of its sum."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs)
    total = logs.sum(axis=0)
    logs /= total
    return np.asarray(top + np.log(total))


@dataclass(frozen=True)
class Mixture:
    """The components' weights (k,), means (k, q) and covariances (k, q, q)."""

    weights: FloatArray
    means: FloatArray
    covariances: FloatArray

    @classmethod
    def of_sums(cls, sums: FloatArray, size: int, ridge: float) -> Self:
        """The M-step, from each component's sums of the products."""
        first, second = _pairs(size)
        mass = sums[:, 0]
        moments = np.empty((len(sums), size + 1, size + 1))
        moments[:, first, second] = moments[:, second, first] = sums / mass[:, None]
        means = moments[:, 0, 1:]
        covariances = moments[:, 1:, 1:] - means[:, :, None] * means[:, None, :]
        covariances += ridge * np.eye(size)
        return cls(mass / mass.sum(), means, covariances)

    @property
    def n_parameters(self) -> int:
        return len(self.weights) * len(_pairs(self.means.shape[1])[0]) - 1

    def log_coefficients(self) -> FloatArray:
        """For each component, log(weight × density) as a linear form in the products."""
        k, size = self.means.shape
        precisions = np.linalg.inv(self.covariances)
        pulled = (precisions @ self.means[:, :, None])[:, :, 0]
        log_volume = np.linalg.slogdet(self.covariances)[1] + size * np.log(2 * np.pi)
        form = np.empty((k, size + 1, size + 1))
        form[:, 0, 0] = (pulled * self.means).sum(axis=1) + log_volume - 2 * np.log(self.weights)
        form[:, 0, 1:], form[:, 1:, 1:] = -pulled, precisions
        first, second = _pairs(size)
        return np.asarray(form[:, first, second] * np.where(first == second, -0.5, -1.0))

    def posterior(self, Z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each point's probability of each component, and its log density."""
        coefficients = self.log_coefficients()
        chances, densities = np.empty((len(Z), len(self.weights))), np.empty(len(Z))
        for rows in _parts(Z):
            logs = coefficients @ _products(Z[rows])
            densities[rows], chances[rows] = _normalise(logs), logs.T
        return chances, densities


def fit_mixture(
    Z: FloatArray, labels: IntArray, ridge: float, max_iter: int, tol: float
) -> tuple[Mixture, int, bool]:
    """The mixture that EM reaches from these labels, its iterations, and whether it converged.

    `Z` is standardised. `ridge` is added to every variance. EM stops when the mean log density
    changes by less than `tol`.
    """
    n, size = Z.shape
    parts = list(_parts(Z))
    fit_in_memory = n * len(_pairs(size)[0]) <= _VALUES_KEPT
    kept = [_products(Z[rows]) for rows in parts] if fit_in_memory else None

    def products() -> Iterator[FloatArray]:
        return iter(kept) if kept else (_products(Z[rows]) for rows in parts)

    clusters = np.arange(labels.max() + 1)[:, None]
    sums = np.zeros((len(clusters), len(_pairs(size)[0])))
    for rows, part in zip(parts, products(), strict=True):
        sums += (labels[rows] == clusters) @ part.T
    mixture, before = Mixture.of_sums(sums, size, ridge), -np.inf
    for n_iter in range(1, max_iter + 1):
        coefficients, sums, likelihood = mixture.log_coefficients(), np.zeros(sums.shape), 0.0
        for part in products():
            chances = coefficients @ part
            likelihood += _normalise(chances).sum() / n
            sums += chances @ part.T
        mixture = Mixture.of_sums(sums, size, ridge)
        if abs(likelihood - before) < tol:
            return mixture, n_iter, True
        before = likelihood
    return mixture, max_iter, False
