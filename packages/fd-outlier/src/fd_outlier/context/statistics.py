"""Tests of each period's residuals, each for one kind of fault, on one scale: -log p."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context import constants
from fd_outlier.context.cells import Metric, cell_means, spread_over_points, stretch_indicators

# The mean of sqrt|z| for a standard normal z, and the deviation that it adds to a mean of such
# second differences, whose neighbours are correlated.
_ROOT_MEAN, _ROOT_DEVIATION = 0.822, 0.45
# A larger log is thinned to find its resolution, by a step that keeps all weekdays.
_VALUES_SAMPLED = 2_000_000


def normal_surprise(
    z: FloatArray, tries: FloatArray | float, n_periods: int | np.intp
) -> FloatArray:
    """-log p of the largest of so many `tries`, with a scale that was learnt from `n_periods`."""
    z = np.sign(z) * np.sqrt(n_periods * np.log1p(z**2 / n_periods))  # from Student's t to normal
    return np.asarray(-np.log(tries) - log_ndtr(-z))


class Tails(NamedTuple):
    """Calibrates statistics by an exponential tail through two `quantiles` of the `usable` rows."""

    usable: BoolArray
    quantiles: tuple[float, float]

    def calibrate(self, statistics: FloatArray, nominal: FloatArray) -> FloatArray:
        """The `nominal` surprise of each statistic, or less where the log shows a heavier tail."""
        ordered = np.sort(statistics[:, self.usable], axis=1)
        n, (low, high) = ordered.shape[1], self.quantiles
        # A short log's few largest values may all be faults.
        top = min(round(high * (n - 1)), n - 4)
        middle = min(round(low * (n - 1)), top - 2)
        tails = -np.log(1 - (np.array([middle, top]) + 1) / (n + 1))
        spread = ordered[:, top, None] - ordered[:, middle, None] + 1e-12
        beyond = (statistics - ordered[:, top, None]) * ((tails[1] - tails[0]) / spread)
        # A slope from few periods is uncertain, which makes the tail a Pareto's.
        beyond = np.minimum(beyond, n * np.log1p(beyond.clip(0) / n))
        return np.asarray(np.minimum(nominal, tails[1] + beyond))

    def largest_surprise(self, z: list[FloatArray], tries: list[int]) -> FloatArray:
        """Of several z-scores for each period, the largest surprise after calibration."""
        scores = np.array(z)
        nominal = normal_surprise(scores, np.array(tries)[:, None], np.count_nonzero(self.usable))
        return np.asarray(self.calibrate(scores, nominal).max(axis=0))


@dataclass(frozen=True)
class Whitened:
    """Standardised residuals in cells, under their own covariance without the period itself.

    Attributes
    ----------
    products : ndarray of shape (n_periods, n_cells)
        The residuals times the precision matrix.
    squares : ndarray of shape (n_periods,)
        Their squared Mahalanobis distances.
    usual : float
        The median of those.
    """

    metric: Metric
    scale: FloatArray
    products: FloatArray
    squares: FloatArray
    usual: float

    @classmethod
    def of(
        cls, residuals: FloatArray, scale: FloatArray, weights: FloatArray, usable: BoolArray
    ) -> Self:
        z = residuals / scale
        gaps = np.isnan(z)
        z[gaps] = 0
        cells = cell_means(z)
        metric = Metric.of(cells, weights, constants.TARGET_CORRELATION)
        if gaps.any():
            _impute(cells, cell_means(gaps * 1.0) == 1, metric.precision)
        products = cells @ metric.precision
        squares = np.vecdot(products, cells)
        # Sherman and Morrison's formula takes the period out of the covariance.
        factor = 1 / np.maximum(1 - metric.share * squares, 1e-3)
        squares *= factor
        products *= factor[:, None]
        usual = np.sort(squares[usable])[np.count_nonzero(usable) // 2]
        return cls(metric, scale, products, squares, float(usual) or 1.0)

    def along(
        self, directions: FloatArray, rows: IntArray | slice = slice(None)
    ) -> tuple[FloatArray, FloatArray]:
        """The products of the residuals at `rows` with `directions`, and the directions' norms."""
        cells = cell_means(directions / self.scale[rows])
        return np.vecdot(cells, self.products[rows]), self.metric.norms(cells)

    def z_score(self, explained: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        """The root of the likelihood ratio of a fault that explains so much of `squares`.

        The likelihood is Student's, so a period that is erratic throughout shows no one fault.
        """
        squares = self.squares[rows]
        ratio = np.log((self.usual + squares) / (self.usual + np.maximum(squares - explained, 0)))
        return np.asarray(np.sqrt(2 * self.products.shape[1] * ratio))

    def towards(self, own: FloatArray, alternatives: FloatArray) -> tuple[FloatArray, IntArray]:
        """Each period's z-score for the best of some `alternatives` to its `own` curve, and which.

        These have the shape (n_alternatives, n_periods or 1, n_points). The score is 0 unless one
        is distinct, and the period has gone more than half of the way to it.
        """
        least = constants.DISTINCT**2 * self.usual / self.products.shape[1]
        gradient = spread_over_points(self.products, own.shape[1]) / self.scale
        # Both conditions bound the product, which spares nearly all periods the norm.
        which, rows = np.nonzero(
            np.vecdot(alternatives, gradient) - np.vecdot(own, gradient) > least / 2
        )
        changes = alternatives[which, rows % alternatives.shape[1]] - own[rows]
        products, norms = self.along(changes, rows)
        share = np.minimum(products / norms, 1)
        explained = share * (2 * products - share * norms) * ((share > 0.5) & (norms > least))
        z = np.zeros((len(alternatives), len(own)))
        z[which, rows] = self.z_score(explained, rows)
        return z.max(axis=0), z.argmax(axis=0)

    def shape_statistics(self, level: FloatArray) -> tuple[list[FloatArray], list[int]]:
        """z-scores for any departure, a gain and an offset; the tries of each."""
        n_cells = self.products.shape[1]
        distance = np.sqrt(2 * n_cells / self.usual * self.squares) - np.sqrt(2 * n_cells - 1)
        products, norms = self.along(level)
        # Not Student's: a storm that halves a day also makes it erratic, and is no less a finding.
        gain = products / np.sqrt(norms * self.usual / n_cells)
        stretches = stretch_indicators(n_cells)
        offsets = (stretches / np.sqrt(self.metric.norms(stretches))[:, None]) @ self.products.T
        raised, lowered = offsets.max(axis=0).clip(0), offsets.min(axis=0).clip(max=0)
        statistics = [distance, gain, -gain, self.z_score(raised**2), self.z_score(lowered**2)]
        return statistics, [1, 1, 1, len(stretches), len(stretches)]


def _impute(cells: FloatArray, empty: BoolArray, precision: FloatArray) -> None:
    """Give empty cells their conditional mean, which adds nothing to a distance or a product."""
    rows = np.flatnonzero(empty.any(axis=1) & ~empty.all(axis=1))
    own = empty[rows]
    systems = np.where(own[:, :, None] & own[:, None], precision, np.eye(len(precision)))
    cells[rows] -= np.linalg.solve(systems, (cells[rows] @ precision * own)[..., None])[..., 0]


def texture_statistics(bends: FloatArray) -> tuple[list[FloatArray], list[int], FloatArray]:
    """z-scores for a spike and for noise, their tries, and the roughness over the usual one.

    `bends` are standardised second differences of the residuals.
    """
    sizes = np.abs(bends)
    count = np.count_nonzero(sizes == sizes, axis=1)
    np.fmax(sizes, 0, out=sizes)
    root = np.where(count, np.sqrt(sizes).sum(axis=1) / np.maximum(count, 1), _ROOT_MEAN)
    noise = (root - _ROOT_MEAN) * np.sqrt(count) / _ROOT_DEVIATION
    return [sizes.max(axis=1), noise], [2 * bends.shape[1], 1], (root / _ROOT_MEAN) ** 2


def repeat_rates(
    X: FloatArray, expected: FloatArray, weights: FloatArray, weekdays: IntArray
) -> FloatArray:
    """For each step that repeats a value, the chance of that in the other periods; else 1.

    Rest at the lowest value, as at night, and saturation at the highest say nothing of how often
    the sensor holds a value between them, so each is counted apart.
    """
    repeats, rates = X[:, 1:] == X[:, :-1], np.ones((len(X), X.shape[1] - 1))
    rows, steps = np.nonzero(repeats)
    if not len(rows):
        return rates
    used, values, own = weights > 0, X[rows, steps], weights[rows]
    highs = np.fmax.reduce(X, axis=1)[used]
    low, high = np.fmin.reduce(np.fmin.reduce(X, axis=1)[used]), np.fmax.reduce(highs)
    at_rest = (values <= low) | (values == 0)
    saturated = ~at_rest & (values == high) & (np.count_nonzero(highs == high) > 2)
    totals, chances = np.bincount(weekdays, weights, 7), np.ones(len(rows))
    cells = weekdays[rows] * rates.shape[1] + steps
    for member in at_rest, ~at_rest & ~saturated:
        counts = np.bincount(cells, own * member, 7 * rates.shape[1])
        overall = (counts.reshape(7, -1).sum(axis=0)[steps] - own + 0.5) / (totals.sum() - own + 1)
        that_day = (counts[cells] - own) / (totals[weekdays[rows]] - own + 1)
        chances[member] = np.maximum(overall, that_day)[member]

    # A coarse meter repeats itself wherever the expected curve moves by less than its resolution.
    some = np.flatnonzero(used)[:: 1 + 7 * (X.size // _VALUES_SAMPLED)]
    moves = np.abs(np.diff(X[some]))
    resolution = moves.min(where=moves > 0, initial=np.inf)
    calm = (np.abs(np.diff(expected[some])) < resolution) & (X[some, 1:] > low)
    held = weights[some] @ (calm & repeats[some]).sum(axis=1)
    rate = held / (weights[some] @ calm.sum(axis=1) + X.shape[1])
    level = np.abs(expected[rows, steps + 1] - expected[rows, steps]) < resolution
    np.maximum(chances, rate, out=chances, where=level & (values > low))
    chances[at_rest & (np.abs(values - expected[rows, steps + 1]) < resolution)] = 1
    rates[rows, steps] = chances
    return rates


def stuck_surprise(rates: FloatArray) -> FloatArray:
    """-log of the chance of each period's least likely run of repeated values."""
    surprise, rare = np.zeros(len(rates)), rates < 1
    rows, steps = np.nonzero(rare)
    if len(rows):
        starts = np.flatnonzero(np.diff(rows * (rates.shape[1] + 1) + steps, prepend=-2) > 1)
        np.maximum.at(surprise, rows[starts], np.add.reduceat(-np.log(rates[rare]), starts))
    return surprise
