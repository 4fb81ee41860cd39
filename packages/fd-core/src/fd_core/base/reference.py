"""A frozen reference, and what it says of curves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.explanation import Departures


@dataclass(frozen=True)
class Assessment:
    """What a reference says of some curves. Every array has a row for each curve.

    Attributes
    ----------
    kinds : mapping of str to ndarray
        Outlyingness by kind: 0 for a typical curve, 1 at the method's own fence.
    statistics : mapping of str to ndarray
        The method's published statistics.
    own_score : ndarray, optional
        The score, where it is not minus the largest outlyingness.
    """

    kinds: Mapping[str, FloatArray]
    statistics: Mapping[str, FloatArray] = field(default_factory=dict)
    own_score: FloatArray | None = None

    @property
    def largest(self) -> FloatArray:
        """Each curve's largest outlyingness, over kinds and channels."""
        return reduce(np.maximum, map(worst_channel, self.kinds.values()))

    @property
    def score(self) -> FloatArray:
        """Higher for more ordinary curves."""
        return -self.largest if self.own_score is None else self.own_score

    def take(self, rows: IntArray) -> Self:
        """Select some of the curves.

        Parameters
        ----------
        rows : ndarray of int
            Their positions.

        Returns
        -------
        Assessment
            That of those curves, in that order.
        """
        return type(self)(
            {kind: values[rows] for kind, values in self.kinds.items()},
            {key: values[rows] for key, values in self.statistics.items()},
            None if self.own_score is None else self.own_score[rows],
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the assessments of consecutive blocks of curves.

        Parameters
        ----------
        parts : sequence of Assessment
            One for each block.

        Returns
        -------
        Assessment
            That of all curves.
        """
        first = parts[0]
        if len(parts) == 1:
            return first
        return cls(
            {kind: np.concatenate([p.kinds[kind] for p in parts]) for kind in first.kinds},
            {key: np.concatenate([p.statistics[key] for p in parts]) for key in first.statistics},
            None if first.own_score is None else np.concatenate([p.score for p in parts]),
        )


def worst_channel(outlyingness: FloatArray) -> FloatArray:
    """Of outlyingness with a column for each channel, or with none, each curve's largest."""
    return outlyingness if outlyingness.ndim == 1 else outlyingness.max(axis=1)


class Reference(ABC):
    """The mathematics of a detector, frozen on one channel's training curves.

    Attributes
    ----------
    training : Assessment or None
        That of the training curves, if freezing gives it for less than `assess` would cost.
    own_fence : float
        The `own_score` below which a curve is flagged, if assessments have one.
    """

    training: Assessment | None = None
    own_fence: float = -1.0

    @abstractmethod
    def assess(self, X: FloatArray) -> Assessment:
        """Judge each curve on its own.

        Parameters
        ----------
        X : ndarray of shape (n_curves, n_points)
            One channel of the curves, on the ascending grid.

        Returns
        -------
        Assessment
            Outlyingness by kind, and statistics.
        """

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray] | None:
        """Give the typical curves that `explain` compares with.

        Parameters
        ----------
        X : ndarray of shape (n_curves, n_points)
            One channel of the curves, on the ascending grid.

        Returns
        -------
        tuple of two ndarrays, or None
            The typical values and the positive spread round them, both broadcast against `X`. None
            leaves this to the detector, which uses the pointwise median and quartiles.
        """
        return None


class BlockReference(ABC):
    """The same for all channels at once; its methods take blocks (curves, channels, points).

    A kind's outlyingness has the shape (n_curves,) or, to name a channel, (n_curves, n_channels).
    """

    own_fence: float = -1.0

    @abstractmethod
    def assess(self, block: FloatArray) -> Assessment:
        """Judge each curve on its own."""

    @abstractmethod
    def locate(self, block: FloatArray, assessment: Assessment) -> Departures:
        """Where each curve departs most from what was expected."""
