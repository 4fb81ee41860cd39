"""A holiday lies somewhere between its own weekday and the weekday of rest."""

from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_outlier.context.series import Series
from fd_outlier.context.statistics import Whitened

# Holidays may be as far towards rest as these quantiles of the other holidays are.
_CUSTOM = (0.15, 0.85)
_LEAST_HOLIDAYS = 4


class HolidayCustom(NamedTuple):
    """The weekday that holidays resemble, and each period's `share` of the way towards it."""

    rest_day: int
    share: FloatArray

    @classmethod
    def of(
        cls, series: Series, profiles: FloatArray, residuals: Whitened, usable: BoolArray
    ) -> Self:
        """`residuals` are those against each period's own weekday."""
        products, norms = residuals.along(profiles[:, None] - profiles[series.weekdays])
        shares = (products / norms).clip(0, 1)
        known = usable & series.holidays
        explained = (shares * (2 * products - shares * norms))[:, known].sum(axis=1)
        enough = np.count_nonzero(known) >= _LEAST_HOLIDAYS
        rest_day = int(explained.argmax() if enough else profiles.sum(axis=1).argmin())
        own = shares[rest_day] * series.holidays
        # A holiday on a day that is quiet anyway shows no custom.
        distances = np.square(profiles - profiles[rest_day]).sum(axis=1)
        telling = np.flatnonzero(known & (distances > distances.max() / 4)[series.weekdays])
        share = own.copy()
        for row in np.flatnonzero(series.holidays):
            others = own[telling[telling != row]]
            if len(others) >= _LEAST_HOLIDAYS:
                share[row] = own[row].clip(*np.quantile(others, _CUSTOM))
        return cls(rest_day, share)

    def blend(self, by_weekday: FloatArray, series: Series) -> FloatArray:
        """For each period, its weekday's row of `by_weekday` moved towards the rest day's."""
        own = by_weekday[series.weekdays]
        return np.asarray(own + self.share[:, None] * (by_weekday[self.rest_day] - own))
