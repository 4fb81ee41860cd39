"""Put the views on one scale, the evidence: about normal deviations among ordinary curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.auto.screening import all_but_suspects
from fd_outlier.auto.tail import faded, fence


class View(NamedTuple):
    """How a view enters the evidence.

    Attributes
    ----------
    cushion, shift : float
        The logarithm is taken of the statistic plus `cushion` times its median plus `shift`.
    tail : float
        How much farther than a normal tail that logarithm reaches, on clean Gaussian curves.
    blend : float
        Its weight in the view `overall`, which finds a curve that is a little odd in several ways.
    """

    cushion: float
    shift: float
    tail: float
    blend: float = 0.0


VIEWS = {
    "distance": View(0, 0, 1.25, blend=1.0),
    "texture": View(0, 0, 1.17, blend=0.5),
    "covariance": View(0, 0.1, 1.0),
    "level": View(2, 1e-3, 0.95),
    "amplitude": View(2, 1e-2, 1.45, blend=0.6),
    "peak": View(0, 0.1, 1.17),
    "spike": View(0, 0.1, 1.14),
    "rough": View(0, 3, 1.17),
    "smooth": View(0, 3, 1.15),
    "stuck": View(0, 3, 1.15),
    "joint": View(2, 0.1, 1.0),
}
OVERALL_TAIL = 1.1
LEAST_SPREAD = 0.03
FLOOR_EVIDENCE = 3.5  # the most that a view has at its floor


def _centre_and_spread(values: FloatArray, robust: bool) -> tuple[FloatArray, FloatArray]:
    """Of each row: the median, and the MAD or else the deviation of the upper half."""
    ordered, middle = np.sort(values), values.shape[1] // 2
    centre = (ordered[:, middle, None] + ordered[:, -1 - middle, None]) / 2
    if robust:
        spread = SIGMA_PER_MAD * np.sort(np.abs(ordered - centre))[:, middle, None]
    else:
        spread = np.sqrt(np.square(ordered[:, middle:] - centre).mean(axis=1, keepdims=True))
    return centre, np.maximum(spread, LEAST_SPREAD)


def _blend(weights: FloatArray, z: FloatArray) -> FloatArray:
    # Row by row, since the order of NumPy's own sum depends on the number of curves.
    return sum((w * row for w, row in zip(weights, z, strict=True) if w), np.zeros_like(z[:1]))


@dataclass(frozen=True)
class Scales:
    """The centre and spread of each view's logarithm among ordinary curves."""

    _names: tuple[str, ...]
    _shift: FloatArray
    _centre: FloatArray
    _spread: FloatArray
    _weights: FloatArray
    _overall_centre: FloatArray
    _overall_spread: FloatArray

    @classmethod
    def of(
        cls,
        views: Mapping[str, FloatArray],
        floors: Mapping[str, float],
        ordinary: BoolArray,
        robust: bool = False,
    ) -> Self:
        names = tuple(name for name in views if name in VIEWS)
        cushion, shift, tail, weights = np.array([VIEWS[name] for name in names]).T
        values = np.array([views[name] for name in names])[:, ordinary]
        shift = (cushion * np.sort(values)[:, values.shape[1] // 2] + shift)[:, None]
        logs = np.log(values + shift)
        centre, spread = _centre_and_spread(logs, robust)
        at_floor = np.log(np.array([[floors.get(name, 0) + 1e-9] for name in names]) + shift)
        spread = np.maximum(spread * tail[:, None], (at_floor - centre) / FLOOR_EVIDENCE)
        middle, width = _centre_and_spread(_blend(weights, (logs - centre) / spread), robust)
        # Standardising the blend afresh must not undo the floors of its parts.
        width = OVERALL_TAIL * np.maximum(width, 0.88 * np.linalg.norm(weights))
        return cls(names, shift, centre, spread, weights, middle, width)

    @classmethod
    def despite_outliers(
        cls,
        views: Mapping[str, FloatArray],
        floors: Mapping[str, float],
        guess: BoolArray,
        crowding: float = 1,
    ) -> tuple[Self, BoolArray]:
        """The scales and the ordinary curves, from a `guess` at those.

        The MAD sheds the outliers; the upper deviation then takes a skewed tail back. More steps
        of that would take back a large group of outliers too, a few at a time.
        """
        limit, ordinary = fence(0.01, len(guess)), guess
        for robust in (True, True, False):
            evidence = cls.of(views, floors, ordinary, robust).evidence(views)
            ordinary = all_but_suspects(strongest(evidence), limit, crowding)
        return cls.of(views, floors, ordinary), ordinary

    def evidence(self, views: Mapping[str, FloatArray], gain: float = 1) -> dict[str, FloatArray]:
        """That of each view, and of `overall`."""
        logs = np.log(np.array([views[name] for name in self._names]) + self._shift)
        z = (logs - self._centre) / self._spread
        overall = (_blend(self._weights, z) - self._overall_centre) / self._overall_spread
        z = gain * np.vstack([z, overall])
        rows = zip((*self._names, "overall"), z, faded(z), strict=True)
        return {name: plain if name == "texture" else weak for name, plain, weak in rows}


def strongest(evidence: Mapping[str, FloatArray]) -> FloatArray:
    largest: FloatArray = np.maximum.reduce(list(evidence.values()))
    return largest
