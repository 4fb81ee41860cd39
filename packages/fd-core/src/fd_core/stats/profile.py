"""The pointwise median and spread of reference curves."""

from dataclasses import dataclass
from typing import Self

from fd_core.arrays import FloatArray
from fd_core.stats.spread import QUARTILE, FlatPoints


@dataclass(frozen=True)
class Profile:
    """The reference's pointwise median, and a robust standard deviation that is never 0."""

    median: FloatArray
    spread: FloatArray

    @classmethod
    def of_sorted(cls, columns: FloatArray) -> Self:
        """From an (n_points, n_curves) table with each row sorted."""
        last = columns.shape[1] - 1
        median = (columns[:, last // 2] + columns[:, last - last // 2]) / 2
        spread = (columns[:, last - last // 4] - columns[:, last // 4]) / (2 * QUARTILE)
        flat = FlatPoints.of_sorted(columns)
        return cls(median, flat.usable(spread, columns.T, median))
