"""A smooth mean and covariance of low rank, fitted to the pooled readings of sparse curves."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.data.grid import Grid
from fd_core.kernels import sparse_kernel as kernels
from fd_core.parallel import one_blas_thread
from fd_core.preprocessing.penalised import SplineModes

NBASIS = 12
_MAX_RANK = 8
_SAMPLE_READINGS, _SAMPLE_CURVES = 16_000, 250
_MAX_STEPS = 200
_TOLERANCE = 1e-3  # of the deviance a curve
# The least variance of noise, as a share of that of the readings; it keeps every matrix regular.
_LEAST_NOISE = 1e-6


def refuse_unread(block: FloatArray) -> None:
    """A curve without a reading would pass for the mean curve."""
    if np.isnan(block).all(axis=(1, 2)).any():
        raise ValueError("A curve in X is all NaN, but each needs at least 1 reading.")


class Readings(NamedTuple):
    """The values that are not NaN: curve i has those from starts[i] up to starts[i + 1]."""

    starts: IntArray
    points: IntArray
    values: FloatArray

    @classmethod
    def of(cls, X: FloatArray) -> Self:
        where = np.flatnonzero(~np.isnan(X))
        starts = where.searchsorted(np.arange(len(X) + 1) * X.shape[1])
        return cls(starts, where % X.shape[1], X.ravel()[where])

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        columns = zip(*((part.counts, part.points, part.values) for part in parts), strict=True)
        counts, points, values = map(np.concatenate, columns)
        return cls(np.append(0, counts.cumsum()), points, values)

    @property
    def counts(self) -> IntArray:
        return np.diff(self.starts)

    def select(self, curves: BoolArray) -> Self:
        kept, starts = np.repeat(curves, self.counts), np.append(0, self.counts[curves].cumsum())
        return type(self)(starts, self.points[kept], self.values[kept])

    def sample(self) -> Self:
        """Enough curves to settle a model, spread evenly over their levels. None may be empty."""
        step = min(len(self.values) // _SAMPLE_READINGS, len(self.counts) // _SAMPLE_CURVES)
        if step < 2:
            return self
        order = np.add.reduceat(self.values, self.starts[:-1]).argsort(kind="stable")
        return self.select(order.argsort() % step == step // 2)


class Posterior(NamedTuple):
    """Each curve's standardised scores given its readings, and their Mahalanobis distance²."""

    scores: FloatArray
    covariances: FloatArray
    distances: FloatArray
    log_determinant: float


@dataclass(frozen=True)
class ReducedRank:
    """A reading at point t is mean[t] + loadings[t]·z + noise, with standard normal z.

    `noise` is a variance, and `bic` the information criterion of the fit.
    """

    mean: FloatArray
    loadings: FloatArray
    noise: float
    bic: float = math.inf

    def condition(self, readings: Readings) -> Posterior:
        n, rank = len(readings.starts) - 1, self.loadings.shape[1]
        out = np.zeros((n, rank)), np.zeros((n, rank, rank)), np.zeros(n)
        total = kernels.condition(*readings, self.mean, self.loadings, self.noise, *out)
        return Posterior(*out, total)


class SplineBasis:
    """Splines that are orthonormal on the grid, smoothest first."""

    def __init__(self, grid: Grid, nbasis: int) -> None:
        modes = SplineModes.of(grid, nbasis, 0)
        order = modes.roughness.argsort(kind="stable")
        table = np.empty((len(order), len(grid.points)))
        modes.splines.combine(modes.modes.T[order], table)
        self.table = np.ascontiguousarray(table.T) * math.sqrt(len(grid.points))
        self.roughness = modes.roughness[order]
        self.pairs = (self.table[:, :, None] * self.table[:, None]).reshape(len(self.table), -1)


def fit_reduced_rank(readings: Readings, basis: SplineBasis, rank: int | None) -> ReducedRank:
    """The model of this `rank` or, without one, of the first rank that BIC prefers to the next."""
    if rank and rank > len(basis.roughness):
        raise ValueError(
            f"n_components={rank} needs at least {rank} points a curve and as large an `nbasis`; "
            f"got n_features={len(basis.table)} and {len(basis.roughness)} splines."
        )
    origin = float(readings.values.mean())
    unit = float(readings.values.std()) or abs(origin) or 1.0
    standard = readings._replace(values=(readings.values - origin) / unit)
    with one_blas_thread:
        sample = standard if rank else standard.sample()
        best = _expectation_maximisation(sample, basis, rank or 1)
        for larger in range(2, 0 if rank else min(_MAX_RANK, len(basis.roughness)) + 1):
            if (model := _expectation_maximisation(sample, basis, larger)).bic >= best.bic:
                break
            best = model
        if sample is not standard:
            best = _expectation_maximisation(standard, basis, best.loadings.shape[1])
    return ReducedRank(origin + unit * best.mean, unit * best.loadings, unit**2 * best.noise)


def _expectation_maximisation(readings: Readings, basis: SplineBasis, rank: int) -> ReducedRank:
    """Maximise the penalised likelihood of standardised readings."""
    (n_points, nbasis), n, size = basis.table.shape, len(readings.starts) - 1, rank + 1
    count, squares = len(readings.values), float(readings.values @ readings.values)
    model = ReducedRank(np.zeros(n_points), basis.table[:, :rank] / np.arange(2, size + 1), 0.5)
    # One penalty for the mean and one for the loadings, in units of the roughness.
    penalties = np.full(2, 10 / (basis.roughness[basis.roughness > 0].min(initial=np.inf)))
    owner = np.arange(size).clip(max=1).repeat(nbasis)
    roughness = np.tile(basis.roughness, size)
    before, freedom = math.inf, 0.0
    for _ in range(_MAX_STEPS):
        z, covariances, distances, log_determinant = model.condition(readings)
        deviance = log_determinant + count * math.log(model.noise) + distances.sum()
        if abs(before - deviance) < _TOLERANCE * n:
            break
        before = deviance

        # Regress the readings on (1, z) ⊗ splines.
        moments, products = np.zeros((n_points, size, size)), np.zeros((n_points, size))
        kernels.pool(*readings, z, covariances, moments, products)
        sums = (moments.reshape(n_points, -1).T @ basis.pairs).reshape(size, size, nbasis, nbasis)
        gram = sums.transpose(0, 2, 1, 3).reshape(size * nbasis, -1)
        ridge = model.noise * penalties[owner] * roughness + 1e-9 * count
        gram.flat[:: len(gram) + 1] += ridge
        root = dtrtri(dpotrf(gram)[0])[0]
        target = (products.T @ basis.table).ravel()
        coefficients = root @ (target @ root)
        used = 1 - ridge * np.einsum("ij,ij->i", root, root)
        freedom = used.sum()
        residual = squares - coefficients @ (target + ridge * coefficients)
        noise = max((residual + model.noise * freedom) / count, _LEAST_NOISE)

        # Fellner and Schall's update: a penalty is its degrees of freedom over its roughness.
        spent = np.bincount(owner, used * (roughness > 0))
        penalties = (spent + 1e-6) / (np.bincount(owner, roughness * coefficients**2) + 1e-12)

        # Parameter expansion: restandardising the scores saves most of plain EM's steps.
        curves = basis.table @ coefficients.reshape(size, nbasis).T
        centre = z.sum(axis=0) / n
        spread = (z.T @ z + covariances.sum(axis=0)) / n - centre[:, None] * centre
        loadings = curves[:, 1:] @ dpotrf(spread)[0].T
        model = ReducedRank(curves[:, 0] + curves[:, 1:] @ centre, loadings, noise)
    bic = deviance + math.log(n) * freedom
    return ReducedRank(model.mean, model.loadings, model.noise, bic)
