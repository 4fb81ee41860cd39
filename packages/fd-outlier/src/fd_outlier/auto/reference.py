"""All channels and the view across them, as one frozen reference."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.channels import side_by_side
from fd_core.base.explanation import Departures
from fd_core.base.reference import Assessment, BlockReference
from fd_core.data.curves import channel_of
from fd_core.data.grid import Grid
from fd_outlier.auto.channel import LEAST_DISTINCT, Channel, Verdict, learn_channel
from fd_outlier.auto.joint import Joint
from fd_outlier.auto.naming import KINDS
from fd_outlier.auto.ranges import over_curves
from fd_outlier.auto.tail import fence


def _by_kind(u: FloatArray, kinds: IntArray) -> dict[str, FloatArray]:
    """A curve has one kind. Its other kinds are 0, or lower if the curve itself is below 0."""
    table = np.where(kinds == np.arange(len(KINDS))[:, None], u, np.minimum(2 * u, 0))
    return dict(zip(KINDS, table, strict=True))


class AutoReference(BlockReference):
    """What is ordinary among the curves of `sample`, which are in random order.

    Attributes
    ----------
    cut : float
        The evidence that counts as an outlyingness of 1.
    n_curves, n_channels : int
        The curves behind the scales, and the channels that can raise a false alarm.
    """

    def __init__(self, sample: FloatArray, grid: Grid, clean: bool) -> None:
        self.cut = 1.0
        self._channels = [
            learn_channel(channel_of(sample, k), grid, clean) for k in range(sample.shape[1])
        ]
        varied = [channel for channel in self._channels if isinstance(channel, Channel)]
        # Copies raise no false alarms, so the fence need not allow for their small number.
        self.n_curves = min((channel.n_curves for channel in varied), default=1000)
        self.n_channels = max(len(varied), 1)
        self._joint: Joint | None = None
        if len(varied) > 1:
            limit = fence(0.01, self.n_curves, self.n_channels)
            sound = clean | (self.assess_sample(sample).largest <= limit)
            if sound.sum() >= LEAST_DISTINCT:
                self._joint = Joint(sample, grid, sound, clean)

    def evidence(self, block: FloatArray) -> FloatArray:
        """Each curve's outlyingness; the evidence itself until `cut` is set."""
        return self.assess(block).largest

    def assess(self, block: FloatArray) -> Assessment:
        def of_range(rows: slice) -> Assessment:
            part, channels = block[rows], enumerate(self._channels)
            return self._combined(part, [one.judge(channel_of(part, k)) for k, one in channels])

        return Assessment.join(over_curves(of_range, block))

    def assess_sample(self, sample: FloatArray) -> Assessment:
        """`assess` of the curves that were learnt from, which learning has mostly done."""
        varied = [channel for channel in self._channels if isinstance(channel, Channel)]
        if len(varied) < sample.shape[1] or self.n_curves < len(sample):  # some were copies
            return self.assess(sample)
        return self._combined(sample, [channel.own for channel in varied])

    def _combined(self, block: FloatArray, verdicts: list[Verdict]) -> Assessment:
        u = np.array([verdict.evidence for verdict in verdicts]) / self.cut
        together = Assessment({})
        if self._joint:
            evidence, distance = self._joint.judge(block)
            joint = evidence / self.cut
            # A fault in one channel also breaks its bond with the others, but keeps its own name.
            rows = np.flatnonzero(u.max(axis=0) > 1)
            worst = u[:, rows].argmax(axis=0)
            u[worst, rows] = np.maximum(u[worst, rows], joint[rows])
            joint[rows] = 0
            together = Assessment({"joint": joint}, {"joint": distance})
        apart = side_by_side(
            [Assessment(_by_kind(u[k], v.kinds), v.views) for k, v in enumerate(verdicts)]
        )
        return Assessment(
            {**apart.kinds, **together.kinds}, {**apart.statistics, **together.statistics}
        )

    def locate(self, block: FloatArray, assessment: Assessment) -> Departures:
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

        over_curves(locate_range, block)
        excess = block[np.arange(len(block)), channels, points] - typical
        return Departures(channels, points, points, points, typical, excess)
