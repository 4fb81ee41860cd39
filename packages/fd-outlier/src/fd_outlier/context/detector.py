"""The estimator."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import Curves, channel_of
from fd_core.data.parameters import check_choice, check_number
from fd_outlier.context import constants, modes
from fd_outlier.context.result import ContextResult
from fd_outlier.context.series import Calendar, Series
from fd_outlier.context.verdicts import as_given, combine

_LENGTHS = {"day": 1, "week": 7}
_BY_DATE = "a period without a date is taken to follow the one before it"
_LEFT_OUT = "fit_predict judges each period without itself, and predict judges new periods"


class ContextDetector(OutlierMixin, CurveEstimator):
    """Judges each day or week of a log by the curve that was to be expected of it.

    The expected curve is a regression on the weekday, the season, the nearby periods and any
    covariates, with coefficients that drift in time. It is fitted robustly by a Kalman smoother,
    in time linear in the periods, and never sees the period that is judged. The residuals are
    tested for another weekday's shape, a gain, a shift, an offset, a spike, noise and a stuck
    sensor.

    Parameters
    ----------
    alpha : float, default=0.01
        The most that is flagged of a clean log with roughly normal noise.
    period : {"day", "week"}, default="day"
        What a row of `X` covers.
    min_effect : float, default=0.1
        The least change, as a share of the expected values, that makes an episode.
    argvals : array-like of shape (n_points,), optional
        The grid, for the `where` of explanations. Points count as evenly spaced.

    Attributes
    ----------
    result_ : ContextResult
        The verdict on each fitted period, by the others.
    offset_ : float
        The score below which a period is flagged: -1.

    References
    ----------
    P. de Jong (1989). Smoothing and interpolation with the state-space model. Journal of the
    American Statistical Association 84, 1085–1088.

    Examples
    --------
    >>> dates = np.arange("2025-03-03", "2025-05-26", dtype="datetime64[D]")
    >>> busy = np.is_busday(dates, holidays=["2025-04-21"])
    >>> X = 2 + 6 * np.outer(busy, np.hanning(24))
    >>> X += np.random.default_rng(0).normal(0, 0.2, X.shape)
    >>> result = ContextDetector().fit(X, dates=dates).result_
    >>> dates[result.flagged], bool(result.ran_like[result.flagged][0] >= 5)
    (array(['2025-04-21'], dtype='datetime64[D]'), True)
    """

    min_curves: ClassVar[int] = constants.MIN_PERIODS
    min_history: ClassVar[int] = constants.MIN_HISTORY
    takes_nan = True
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_methods_sample_order_invariance": _BY_DATE,
        "check_methods_subset_invariance": _BY_DATE,
        "check_outliers_fit_predict": _LEFT_OUT,
        "check_outliers_train": "it asks for outliers among clean data, and none need be flagged",
    }

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        period: Literal["day", "week"] = "day",
        min_effect: float = 0.1,
        argvals: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.period = period
        self.min_effect = min_effect
        self.argvals = argvals

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        dates: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
        holidays: ArrayLike | None = None,
    ) -> Self:
        """Learn from a log, and judge each of its periods by the others.

        Parameters
        ----------
        X : array-like of shape (n_periods, n_points[, n_channels])
            NaN where there is no reading. Periods may be absent, and in any order.
        y : None
            Ignored.
        dates : array-like of shape (n_periods,), optional
            The first day of each period. By default they follow each other from a Monday.
        covariates : array-like of shape (n_periods[, n_points], n_covariates), optional
            What drives the values, such as the outdoor temperature; NaN where unknown. A vector
            is one covariate. Their means over each period are used.
        holidays : array-like of bool, shape (n_periods,), optional
            These periods are judged as holidays.

        Returns
        -------
        self
            With `result_`. Nothing is judged if fewer than 8 periods have half their readings.
        """
        curves = self._training_curves(X, self.min_curves)
        calendar = Calendar.of(curves.n_curves, self._length(), dates, covariates, holidays)
        self._reference = self._channels(curves, calendar)
        self.result_ = self._judge(curves, calendar, lambda _, series: modes.by_others(series))
        self.offset_ = -1.0
        return self

    def fit_predict(self, X: ArrayLike, y: object = None, **context: Any) -> IntArray:
        """Fit, and label each period by the others.

        Parameters
        ----------
        X, y
            As for `fit`.
        **context
            `dates`, `covariates` and `holidays`, as for `fit`.

        Returns
        -------
        ndarray of shape (n_periods,)
            −1 for an outlier, else +1.
        """
        return np.where(self.fit(X, **context).result_.flagged, -1, 1)

    def assess(
        self,
        X: ArrayLike,
        *,
        dates: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
        holidays: ArrayLike | None = None,
    ) -> ContextResult:
        """Judge new periods by the fitted ones alone.

        A period more than four weeks from the fitted log is compared with the same season of
        another year, where the log has it.

        Parameters
        ----------
        X, dates, covariates, holidays
            As for `fit`. Without dates the periods follow the fitted ones.

        Returns
        -------
        ContextResult
            The verdict on each row of `X`.
        """
        curves, length = self._new_curves(X), self._length()
        known = self._reference[0]
        after = int(known.days[-1]) + length
        calendar = Calendar.of(curves.n_curves, length, dates, covariates, holidays, after)
        if (given := calendar.covariates.shape[1]) != known.covariates.shape[1]:
            raise ValueError(
                f"There are {given} covariates, but {known.covariates.shape[1]} were fitted."
            )
        return self._judge(
            curves, calendar, lambda at, series: modes.by_reference(self._reference[at], series)
        )

    def monitor(
        self,
        X: ArrayLike,
        *,
        dates: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
        holidays: ArrayLike | None = None,
        since: object = None,
    ) -> ContextResult:
        """Judge the latest periods, each by those before it alone. This needs no `fit`.

        A period needs 14 earlier ones. One that ends in NaN is judged on the points that it has.
        The period on which a lasting change is first seen is flagged.

        Parameters
        ----------
        X, dates, covariates, holidays
            As for `fit`.
        since : date or str, optional
            Judge each period that ends on or after this day. By default only the last.

        Returns
        -------
        ContextResult
            With a row for each row of `X`; the earlier ones are not `judged`.
        """
        curves = type(self)(**self.get_params())._training_curves(X)
        length = self._length()
        calendar = Calendar.of(curves.n_curves, length, dates, covariates, holidays)
        first = curves.n_curves - 1
        if since is not None:
            day = np.array(since, dtype="M8[D]").astype(np.intp)
            first = int(np.searchsorted(calendar.days + length - 1, day))
        return self._judge(curves, calendar, lambda _, series: modes.by_earlier(series, first))

    def score_samples(self, X: ArrayLike, **context: Any) -> FloatArray:
        """Score new periods by the fitted ones.

        Parameters
        ----------
        X
            As for `assess`.
        **context
            `dates`, `covariates` and `holidays`, as for `assess`.

        Returns
        -------
        ndarray of shape (n_periods,)
            Higher for more ordinary periods.

        Raises
        ------
        ValueError
            If a period cannot be judged; `assess` says which.
        """
        result = self.assess(X, **context)
        if not result.judged.all():
            raise ValueError(
                f"Row {result.judged.argmin()} of X cannot be judged: it has no reading, or fewer "
                f"than {self.min_curves} fitted periods have half of theirs."
            )
        return -result.score

    def decision_function(self, X: ArrayLike, **context: Any) -> FloatArray:
        """The score less `offset_`.

        Parameters
        ----------
        X, **context
            As for `score_samples`.

        Returns
        -------
        ndarray of shape (n_periods,)
            Negative for outliers.
        """
        return self.score_samples(X, **context) - self.offset_

    def predict(self, X: ArrayLike, **context: Any) -> IntArray:
        """Label new periods by the fitted ones.

        Parameters
        ----------
        X, **context
            As for `score_samples`.

        Returns
        -------
        ndarray of shape (n_periods,)
            −1 for an outlier, else +1.
        """
        return np.where(self.decision_function(X, **context) < 0, -1, 1)

    def _length(self) -> int:
        return _LENGTHS[check_choice("period", self.period, _LENGTHS)]

    def _channels(self, curves: Curves, calendar: Calendar) -> list[Series]:
        block = curves.whole()[calendar.order]
        return [Series.of(channel_of(block, at), calendar) for at in range(curves.n_channels)]

    def _judge(
        self, curves: Curves, calendar: Calendar, mode: Callable[[int, Series], modes.Outcome]
    ) -> ContextResult:
        alpha = check_number("alpha", self.alpha, 0, 0.5, ends="(]")
        min_effect = check_number("min_effect", self.min_effect, 0)
        outcomes = [mode(*channel) for channel in enumerate(self._channels(curves, calendar))]
        block, periods = curves.whole()[calendar.order], calendar.days // calendar.length
        return as_given(
            combine(block, periods, outcomes, alpha, min_effect), curves, calendar.order
        )
