"""Put the views on one scale, the evidence, and say how much of it ordinary curves show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from fd_core.arrays import BoolArray, FloatArray
from fd_core.spread import SIGMA_PER_MAD
from fd_outlier.auto.screening import all_but_suspects


class View(NamedTuple):
    """How a view enters the evidence.

    Attributes
    ----------
    cushion, floor : float
        The logarithm is taken of the statistic plus `cushion` times its mean plus `floor`.
    tail : float
        How much farther its tail reaches than a normal one, on clean Gaussian curves.
    blend : float
        Its weight in the `overall` view.
    """

    cushion: float
    floor: float
    tail: float
    blend: float = 0.0


VIEWS = {
    "distance": View(0, 0, 1.25, blend=1.0),
    "texture": View(0, 0, 1.05, blend=0.6),
    "covariance": View(0, 0.1, 1.0, blend=0.2),
    "level": View(2, 1e-3, 1.2),
    "amplitude": View(2, 1e-2, 1.45, blend=0.4),
    "timing": View(2, 1e-3, 1.15),
    "peak": View(0, 0.1, 1.15),
    "spike": View(0, 0.1, 1.1),
    "rough": View(0, 3, 1.1),
    "smooth": View(0, 3, 1.15),
    "joint": View(0, 0.1, 1.0),
}
OVERALL_TAIL = 1.1
# Below this evidence a single view fades, and the overall view ranks the curves.
KNEE = 3.0
FADE = 4.0
LEAST_SPREAD = 0.03
TESTS = 16.0
FREEDOM = 0.5
KEEP = 0.01
STEPS = (True, True, False)


def _freedom(n_curves: int) -> float:
    return 1 / (1 / (FREEDOM * n_curves) + 1 / 150)


def tail_share(evidence: FloatArray, n_curves: int, n_channels: int) -> FloatArray:
    """A bound on the share of ordinary curves with this much evidence."""
    share: FloatArray = TESTS * n_channels * stdtr(_freedom(n_curves), -evidence)
    return np.minimum(share, 1)


def fence(alpha: float, n_curves: int, n_channels: int = 1) -> float:
    """The evidence at which `tail_share` is `alpha`."""
    return -float(stdtrit(_freedom(n_curves), alpha / (TESTS * n_channels)))


def _centre_and_spread(values: FloatArray, robust: bool) -> tuple[FloatArray, FloatArray]:
    """Of each row: the median, and the deviation of the upper half, which alone matters."""
    ordered, n = np.sort(values, axis=-1), values.shape[-1]
    centre = (ordered[..., [n // 2]] + ordered[..., [(n - 1) // 2]]) / 2
    if robust:
        spread = SIGMA_PER_MAD * np.sort(np.abs(ordered - centre), axis=-1)[..., [n // 2]]
        return centre, np.maximum(spread, LEAST_SPREAD)
    upper = np.square(ordered[..., n // 2 :] - centre).mean(axis=-1, keepdims=True)
    return centre, np.maximum(np.sqrt(upper), LEAST_SPREAD)


def _blend(weights: FloatArray, z: FloatArray) -> FloatArray:
    # Row by row, since the order of NumPy's own sum depends on the number of curves.
    return sum((w * row for w, row in zip(weights, z, strict=True) if w), np.zeros(z.shape[1]))


@dataclass(frozen=True)
class Scales:
    """The centre and spread of each view's logarithm among ordinary curves."""

    names: tuple[str, ...]
    _shift: FloatArray
    _centre: FloatArray
    _spread: FloatArray
    _blend: FloatArray
    _overall: tuple[FloatArray, FloatArray]

    @classmethod
    def of(cls, views: Mapping[str, FloatArray], ordinary: BoolArray, robust: bool = False) -> Self:
        names = tuple(name for name in views if name in VIEWS)
        cushion, floor, tail, blend = np.array([VIEWS[name] for name in names]).T
        values = np.array([views[name] for name in names])[:, ordinary]
        shift = (cushion * np.median(values, axis=1) + floor)[:, None]
        logs = np.log(values + shift)
        centre, spread = _centre_and_spread(logs, robust)
        spread *= tail[:, None]
        overall = _centre_and_spread(_blend(blend, (logs - centre) / spread), robust)
        return cls(names, shift, centre, spread, blend, overall)

    @classmethod
    def despite_outliers(
        cls, views: Mapping[str, FloatArray], guess: BoolArray
    ) -> tuple[Self, BoolArray]:
        """The scales and the ordinary curves, grown from a core until no more curves fit in."""
        limit, ordinary = fence(KEEP, len(guess)), guess
        for robust in STEPS:
            evidence = cls.of(views, ordinary, robust).evidence(views).max(axis=0)
            ordinary = all_but_suspects(evidence, limit)
        return cls.of(views, ordinary), ordinary

    def evidence(self, views: Mapping[str, FloatArray]) -> FloatArray:
        """A row for each of `names` and then the overall view, in about normal deviations."""
        logs = np.log(np.array([views[name] for name in self.names]) + self._shift)
        z = (logs - self._centre) / self._spread
        centre, spread = self._overall
        overall = (_blend(self._blend, z) - centre) / (spread * OVERALL_TAIL)
        return self._fade(np.vstack([z, overall]))

    def _fade(self, z: FloatArray) -> FloatArray:
        out = np.minimum(z, KNEE + FADE * (z - KNEE))
        if "texture" in self.names:
            out[self.names.index("texture")] = z[self.names.index("texture")]
        return out
