"""All channels and the view across them, as one frozen reference."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.channels import side_by_side
from fd_core.curves import channel_of
from fd_core.grid import Grid
from fd_core.parallel import map_ranges
from fd_core.reference import Assessment, BlockReference
from fd_outlier.auto.channel import LEAST_DISTINCT, Channel, learn_channel
from fd_outlier.auto.joint import Joint
from fd_outlier.auto.naming import KINDS
from fd_outlier.auto.tail import fence


def _ranges_cost(block: FloatArray) -> tuple[float, int]:
    """A curve's work, and the rows that are enough to hide Python's overhead."""
    size = block.shape[1] * block.shape[2]
    return 5000 * block.shape[1] + 30 * size, min(1024, max(8, 2**18 // block.shape[2]))


class AutoReference(BlockReference):
    """What is ordinary among the curves of `sample`, which are in random order.

    Attributes
    ----------
    cut : float
        The evidence that counts as an outlyingness of 1.
    n_curves, n_tests : int
        The curves behind the scales, and the channels and joint views that each can raise an alarm.
    """

    def __init__(self, sample: FloatArray, grid: Grid, clean: bool) -> None:
        self.cut = 1.0
        self._channels = [
            learn_channel(channel_of(sample, k), grid, clean) for k in range(sample.shape[1])
        ]
        varied = [k for k, channel in enumerate(self._channels) if isinstance(channel, Channel)]
        # Copies raise no false alarms, so the fence need not allow for their small number.
        self.n_curves = min((self._channels[k].n_curves for k in varied), default=1000)
        self.n_tests = max(len(varied), 1)
        self._joint: Joint | None = None
        if len(varied) > 1:
            sound = clean | (self.evidence(sample) <= fence(0.01, self.n_curves, self.n_tests))
            if sound.sum() >= LEAST_DISTINCT:
                self._joint = Joint(sample, grid, sound, clean)

    def evidence(self, block: FloatArray) -> FloatArray:
        """Each curve's outlyingness; the evidence itself until `cut` is set."""
        return self.assess(block).largest

    def assess(self, block: FloatArray) -> Assessment:
        parts = map_ranges(lambda rows: self._assess(block[rows]), len(block), *_ranges_cost(block))
        return Assessment.join(parts)

    def _assess(self, block: FloatArray) -> Assessment:
        channels = []
        for index, channel in enumerate(self._channels):
            evidence, kinds, views = channel.judge(channel_of(block, index))
            u = evidence / self.cut
            # A curve has one kind; the others are 0, or lower if the curve itself is below 0.
            by_kind = np.where(kinds == np.arange(len(KINDS))[:, None], u, np.minimum(2 * u, 0))
            channels.append(Assessment(dict(zip(KINDS, by_kind, strict=True)), views))
        apart = side_by_side(channels)
        if self._joint is None:
            return apart
        evidence, distance = self._joint.judge(block)
        # A fault in one channel also breaks its bond with the others, but is named for itself.
        u = np.where(apart.largest > 1, 0, evidence / self.cut)
        return Assessment({**apart.kinds, "joint": u}, {**apart.statistics, "joint": distance})

    def locate(
        self, block: FloatArray, assessment: Assessment
    ) -> tuple[IntArray, IntArray, FloatArray]:
        apart = np.max([assessment.kinds[kind] for kind in KINDS], axis=0).reshape(len(block), -1)
        worst = apart.argmax(axis=1)
        if self._joint:
            worst[assessment.kinds["joint"] > apart.max(axis=1)] = -1
        channels, points, typical = worst.copy(), np.empty_like(worst), np.empty(len(block))

        def locate_range(part: slice) -> None:
            for index in np.unique(worst[part]):
                rows = part.start + np.flatnonzero(worst[part] == index)
                if self._joint and index < 0:
                    channels[rows], points[rows], typical[rows] = self._joint.locate(block[rows])
                else:
                    points[rows], typical[rows] = self._channels[index].locate(block[rows, index])

        map_ranges(locate_range, len(block), *_ranges_cost(block))
        return channels, points, typical
