"""Hotelling's T² and the Q residual on a robust principal component analysis."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtri, stdtrit

from fd_core import Assessment, BaseDetector, Reference
from fd_core.arrays import BoolArray, FloatArray, IntArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.curves import Curves, channel_of
from fd_core.data.parameters import check_count, check_number
from fd_core.kernels.distinct import distinct_rows
from fd_core.kernels.moments import subspace_distances
from fd_core.kernels.ranks import median_and_mad
from fd_core.preprocessing.covariance import principal_axes
from fd_core.stats.spread import QUARTILE, ROUNDING, sorted_quantile

_MAX_COMPONENTS = 10
_CURVES_A_COMPONENT = 5
_NOISE_MARGIN = 1.5  # how far a component must exceed the largest that white noise gives
_POWER = 0.2  # under which a weighted sum of squares is nearly normal
_TINY = 1e-100
_CORE = 0.75  # the share of curves in the first fit; the rest may be outliers
_START_SAMPLE = 500  # curves among which that core is sought
_REFIT_ALPHA = 0.01  # the share of inliers that the final fit leaves out
_QUARTILE_EFFICIENCY = 0.37  # of a spread from quartiles, beside the standard deviation


def _upper_limit(squares: FloatArray, alpha: float) -> float:
    """What sums of squares like these exceed with the chance `alpha`, whatever outliers they hold.

    A small power of such a sum is nearly normal (Jackson and Mudholkar 1979).
    """
    ordered = np.sort(squares) ** _POWER
    quantile = stdtrit(_QUARTILE_EFFICIENCY * len(ordered), 1 - alpha) / QUARTILE
    median = sorted_quantile(ordered, 0.5)
    deviation = sorted_quantile(np.sort(np.abs(ordered - median)), 0.5)
    # Real scores are often skewed, which the upper quartile shows once gross outliers are gone.
    ordered = ordered[ordered <= median + 3 * quantile * deviation]
    median, high = sorted_quantile(ordered, 0.5), sorted_quantile(ordered, 0.75)
    return float((median + quantile * max(deviation, high - median)) ** (1 / _POWER))


def _core(curves: Curves, X: FloatArray, count: int) -> IntArray:
    """The rows that lie least far out along `count` spherical components, and off them."""
    gaps = X - median_and_mad(X)[0]
    squares = gaps**2 @ curves.grid.weights
    directions = gaps / np.sqrt(np.where(squares > 0, squares, 1))[:, None]
    found = principal_axes(curves.holding(directions[:, None]), count, 0)
    scores = gaps @ (found.axes * found.root_weights).T
    residuals = np.cbrt((squares - (scores**2).sum(axis=1)).clip(1e-12 * squares.min()))
    table = np.column_stack([scores, residuals])
    centre, scale = median_and_mad(table)
    table = np.abs(table - centre)
    # Where most curves are equal, any that differs is far out.
    scale = np.where(scale > 0, scale, ROUNDING * table.max(axis=0) + _TINY)
    outlyingness = ((table / scale).clip(max=1e50) ** 2).sum(axis=1)
    order: IntArray = outlyingness.argsort(kind="stable")
    return order[: math.ceil(_CORE * len(X))]


def _above_noise(variances: FloatArray, total: float, n: int, p: int) -> int:
    """The last of the falling `variances` that white noise as large as the rest cannot explain."""
    before = np.arange(len(variances))
    rows, columns = (n - 1 - before).clip(1), p - before
    rest = total - variances.cumsum() + variances
    # The upper edge of the Marchenko–Pastur distribution.
    edge = rest / columns * (1 + np.sqrt(columns / rows)) ** 2
    clear = variances > np.minimum(_NOISE_MARGIN * edge, rest / 2).clip(1e-12 * total)
    return 1 + int(np.flatnonzero(clear).max(initial=0))


@dataclass(frozen=True)
class Subspace:
    """The leading `axes` of (x − mean)·root_weights, and the variances along them."""

    mean: FloatArray
    root_weights: FloatArray
    axes: FloatArray
    variances: FloatArray
    resolution: float  # a mean square below this is rounding

    @classmethod
    def of(cls, curves: Curves, X: FloatArray, count: int, choose: bool) -> Self:
        """With `count` axes or, if it may `choose`, with those that stand out from the noise."""
        found = principal_axes(curves.holding(X[:, None]), min(count, len(X)), 0)
        if choose:
            count = _above_noise(found.variances, found.total_variance, *X.shape)
        rounding = ROUNDING * (float(np.abs(found.mean).max()) or 1e-50)
        resolution = 1e-14 * found.total_variance + rounding**2
        variances = found.variances[:count].clip(resolution)
        return cls(found.mean, found.root_weights, found.axes[:count], variances, resolution)

    def distances(self, X: FloatArray) -> FloatArray:
        """Two rows: T² and Q."""
        return subspace_distances(X, self.mean, self.root_weights, self.axes, self.variances)

    def limits(
        self, distances: FloatArray, fitted: IntArray | BoolArray, alpha: float
    ) -> FloatArray:
        """What T² and Q exceed with the chance `alpha`/2 each. The rows `fitted` made the fit."""
        t2, q = distances.copy()
        k, n = len(self.axes), len(t2[fitted])
        freedom = max(n - k, 1)
        # A fit is closer to its own curves than to others: undo that by their leverage.
        q[fitted] /= (1 - (1 / n + t2[fitted] / max(n - 1, 1)).clip(max=0.9)) ** 2
        t2_limit, q_limit = _upper_limit(t2, alpha / 2), _upper_limit(q, alpha / 2)
        # The curves of a small fit have too low a T² to set its limit alone.
        hotelling = k * (n * n - 1) / (n * freedom) * fdtri(k, freedom, 1 - alpha / 2)
        return np.array([max(t2_limit, hotelling), q_limit + self.resolution])

    def split(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The whitened projections and the residuals, whose squares sum to T² and to Q."""
        gaps = (X - self.mean) * self.root_weights
        scores = gaps @ self.axes.T
        return scores / np.sqrt(self.variances) @ self.axes, gaps - scores @ self.axes


class RobustPCA(Reference):
    def __init__(self, curves: Curves, count: int | None, alpha: float) -> None:
        X = channel_of(curves.whole(), 0)
        rows = distinct_rows(X)
        if len(rows) < PCADetector.min_curves:
            rows = np.arange(len(X))
        most = min(_MAX_COMPONENTS, len(rows) // _CURVES_A_COMPONENT, X.shape[1] - 1)
        size, choose = count or max(most, 1), count is None
        sample = X[rows[:: math.ceil(len(rows) / max(_START_SAMPLE, 4 * size))]]
        core = _core(curves, sample, min(size, len(sample)))
        first = Subspace.of(curves, sample[core], size, choose)
        limits = first.limits(first.distances(sample), core, _REFIT_ALPHA)
        t2, q = first.distances(X)[:, rows]
        inside = (t2 <= limits[0]) & (q <= limits[1])

        self.subspace = Subspace.of(curves, X[rows[inside]], size, choose)
        distances = self.subspace.distances(X)
        self.limits = self.subspace.limits(distances[:, rows], inside, alpha)
        self.training = self._assessment(distances)

    def _assessment(self, distances: FloatArray) -> Assessment:
        leverage, residual = np.sqrt(distances) / np.sqrt(self.limits[:, None])
        statistics = {"t2": distances[0], "q": distances[1]}
        return Assessment({"leverage": leverage, "residual": residual}, statistics)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(self.subspace.distances(X))

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        """A curve's projection if its residual is at fault, else the mean.

        The spread makes each squared departure proportional to that point's contribution.
        """
        space, kinds = self.subspace, self.assess(X).kinds
        by_residual = (kinds["residual"] > kinds["leverage"])[:, None]
        whitened, residuals = space.split(X)
        typical = np.where(by_residual, X - residuals / space.root_weights, space.mean)
        roots = np.abs(np.where(by_residual, residuals, whitened)) / space.root_weights
        return typical, (np.abs(X - typical) + _TINY) / (roots + _TINY)


class PCADetector(BaseDetector):
    """Flags curves, such as spectra, by Hotelling's T² and the Q residual of a robust PCA.

    The statistic ``t2`` is the squared Mahalanobis distance within the principal components, with
    the kind ``leverage``; ``q`` is the mean squared residual off them, with the kind ``residual``.
    Up to a fifth of the training curves may be outliers.

    Parameters
    ----------
    n_components : int, optional
        By default those that stand out from white noise; at most 10, and one for every five curves.
    alpha : float in (0, 0.5]
        The share of Gaussian curves that cross one of the two limits.
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the two limits, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    n_components_ : int, or ndarray of shape (n_channels,)
        How many components were kept.
    t2_limit_, q_limit_ : float, or ndarray of shape (n_channels,)
        The limits of the two statistics.
    t2_train_, q_train_ : ndarray of shape (n_obs[, n_channels])
        The statistics of the training curves.

    References
    ----------
    Hubert, Rousseeuw and Vanden Branden (2005). ROBPCA: a new approach to robust principal
    component analysis. Technometrics 47(1), 64–79.

    Locantore, Marron, Simpson, Tripoli, Zhang and Cohen (1999). Robust principal component analysis
    for functional data. Test 8(1), 1–73.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(40, 1)) * np.hanning(30) + rng.normal(0, 0.01, (40, 30))
    >>> X[7, 5] += 0.2
    >>> detector = PCADetector(contamination="auto").fit(X)
    >>> why = detector.explain(X)[7]
    >>> np.flatnonzero(detector.predict(X) == -1), why.kind, why.column
    (array([7]), 'residual', 5)
    """

    min_curves = 8

    def __init__(
        self,
        *,
        n_components: int | None = None,
        alpha: float = 0.01,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.n_components = n_components
        self.alpha = alpha
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze_channel(self, curves: Curves) -> RobustPCA:
        count = (
            None if self.n_components is None else check_count("n_components", self.n_components)
        )
        if count and (count > curves.n_points or 2 * count > curves.n_curves):
            raise ValueError(
                f"n_components={count} needs at least {count} points a curve and {2 * count} "
                f"curves; got n_features={curves.n_points} and n_samples={curves.n_curves}."
            )
        return RobustPCA(curves, count, check_number("alpha", self.alpha, 0, 0.5, ends="(]"))

    def _keep(self, curves: Curves) -> None:
        super()._keep(curves)
        channel = slice(None) if curves.n_channels > 1 else 0
        references = self.channel_references_
        self.n_components_ = np.array([len(r.subspace.axes) for r in references])[channel]
        self.t2_limit_, self.q_limit_ = np.array([r.limits for r in references])[channel].T

    def contributions(self, X: ArrayLike) -> dict[str, FloatArray]:
        """What each point, such as a wavelength, adds to the two statistics.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves.

        Returns
        -------
        dict of str to ndarray
            For "t2" and "q", an array shaped as `X` whose sum over the points is that statistic.
        """
        curves = self._new_curves(X)
        channels = zip(self.channel_references_, curves.whole().transpose(1, 0, 2), strict=True)
        t2, q = np.stack([reference.subspace.split(Y) for reference, Y in channels], axis=2) ** 2
        return {"t2": curves.as_given(t2), "q": curves.as_given(q)}
