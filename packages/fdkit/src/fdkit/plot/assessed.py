"""A classical detector's statistics and fences, by channel."""

from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

import fd_outlier
from fd_core import TukeyFence
from fd_core.arrays import BoolArray, FloatArray
from fdkit.adapter import ScoredCurves
from fdkit.plot.marks import points
from fdkit.plot.sample import Sample


class Assessed:
    """Curves as assessed by a detector, which must be of one of the classes named."""

    def __init__(self, detector: Any, X: ArrayLike | Sample, *classes: str) -> None:
        if not any(isinstance(detector, getattr(fd_outlier, name)) for name in classes):
            raise TypeError(
                f"This picture needs a fitted {' or '.join(classes)}, not "
                f"{type(detector).__name__}. plot.diagnostic picks one that suits any detector."
            )
        self.sample = Sample.of(X, detector)
        self._found = detector.assess(self.sample.given)
        self.scored = ScoredCurves(self._found.score < detector.offset_, -self._found.score)
        self.references = detector.channel_references_
        # The outlyingness at which flags begin: 1 is the method's own fence.
        self.cut = -float(detector.offset_)

    def statistic(self, name: str, channel: int = 0) -> FloatArray:
        return _column(self._found.statistics[name], channel)

    def beyond(self, kind: str, channel: int) -> BoolArray:
        return _column(self._found.kinds[kind], channel) > self.cut

    def limit(self, fence: TukeyFence) -> float:
        return fence.median + self.cut * fence.reach

    def scatter(self, ax: Axes, x: FloatArray, y: FloatArray, beyond: BoolArray) -> None:
        points(ax, x, y, self.sample.names, self.scored, beyond)


def _column(values: FloatArray, channel: int) -> FloatArray:
    return values if values.ndim == 1 else values[:, channel]
