"""All channels and the view across them, as one frozen reference."""

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.base.channels import side_by_side
from fd_core.base.explanation import Departures
from fd_core.base.reference import Assessment, BlockReference
from fd_core.data.curves import channel_of
from fd_core.data.grid import Grid
from fd_outlier.auto import constants as c
from fd_outlier.auto.calibration import fence
from fd_outlier.auto.channel import Channel, ChannelScores, in_ranges, learn_channel
from fd_outlier.auto.gaps import fill_gaps
from fd_outlier.auto.joint import Joint


class AutoReference(BlockReference):
    """What is normal among the curves of `sample`, which are in random order and may hold NaN.

    Attributes
    ----------
    cut : float
        The z-score that counts as an outlyingness of 1.
    n_curves, n_channels : int
        The curves behind the scales, and the channels that can raise a false alarm.
    """

    def __init__(self, sample: FloatArray, grid: Grid, clean: bool) -> None:
        self.cut, self.sample, self._grid = 1.0, sample, grid
        filled = self.filled(sample)
        self._channels = [
            learn_channel(*_channel(filled, sample, k), grid, clean) for k in range(sample.shape[1])
        ]
        self.units = [channel.unit for channel in self._channels]
        varied = [channel for channel in self._channels if isinstance(channel, Channel)]
        # Copies raise no false alarms, so the fence need not allow for their small number.
        self.n_curves = min((len(channel.own.z) for channel in varied), default=c.MAX_SAMPLE)
        self.n_channels = max(len(varied), 1)
        self._own = [channel.own for channel in varied]
        if len(varied) < sample.shape[1] or self.n_curves < len(sample):  # some were set aside
            self._own = self._by_channel(filled, sample)
        self._joint: Joint | None = None
        if len(varied) > 1:
            limit = fence(c.SUSPECT_ALPHA, self.n_curves, self.n_channels)
            sound = clean | (np.max([own.z for own in self._own], axis=0) <= limit)
            if sound.sum() >= c.LEAST_DISTINCT:
                self._joint = Joint(filled[sound], grid, clean)

    def filled(self, block: FloatArray) -> FloatArray:
        """`block` with its gaps filled; itself if it has none."""
        if not np.isnan(block.sum()):
            return block
        pairs = zip(block.swapaxes(0, 1), self.sample[: c.MAX_ANCHORS].swapaxes(0, 1), strict=True)
        return np.stack([fill_gaps(X, donors, self._grid) for X, donors in pairs], axis=1)

    def _by_channel(self, filled: FloatArray, block: FloatArray) -> list[ChannelScores]:
        return [one.score(*_channel(filled, block, k)) for k, one in enumerate(self._channels)]

    def assess(self, block: FloatArray) -> Assessment:
        def of_range(rows: slice) -> Assessment:
            part = block[rows]
            filled = self.filled(part)
            return self._combined(filled, part, self._by_channel(filled, part))

        return Assessment.join(in_ranges(of_range, block))

    def assess_sample(self) -> Assessment:
        """`assess` of the curves that were learnt from, which learning has mostly done."""
        return self._combined(self.filled(self.sample), self.sample, self._own)

    def _combined(
        self, filled: FloatArray, block: FloatArray, scores: list[ChannelScores]
    ) -> Assessment:
        views = [dict(zip(c.VIEWS, one.views, strict=True)) for one in scores]
        # A z-score grows as the root of the number of values, and filled ones must not count.
        seen = np.ones((len(scores), 1)) if filled is block else (block == filled).mean(axis=2).T
        kinds = [{"own": one.z * np.sqrt(seen[k]) / self.cut} for k, one in enumerate(scores)]
        apart = side_by_side([*map(Assessment, kinds, views)])
        if not self._joint:
            return apart
        z, distance = self._joint.score(filled)
        if filled is not block:  # each channel is filled on its own, which weakens their bond
            z[seen.min(axis=0) < 1 - 1 / c.OUTLINE_CELLS] = -np.inf
        statistics = {**apart.statistics, "joint": distance}
        return Assessment({**apart.kinds, "joint": z / self.cut}, statistics)

    def expected(self, block: FloatArray) -> FloatArray:
        filled, channels = self.filled(block), enumerate(self._channels)
        return np.stack([one.expected(channel_of(filled, k)) for k, one in channels], axis=1)

    def locate(self, block: FloatArray, assessment: Assessment) -> Departures:
        own, filled = assessment.kinds["own"].reshape(len(block), -1), self.filled(block)
        worst = own.argmax(axis=1)
        # A fault in one channel also breaks its bond with the others, but keeps its own name.
        worst[(own.max(axis=1) <= 1) & (assessment.largest > own.max(axis=1))] = -1
        parts = []
        for index in np.unique(worst):
            rows = worst == index
            if self._joint and index < 0:
                parts.append(self._joint.locate(filled[rows], block[rows]))
                continue
            channel = self._channels[index]
            expected, found = channel.diagnose(filled[rows, index], block[rows, index])
            typical = expected[np.arange(len(expected)), found.column]
            stretch = found.column, found.first, found.last
            parts.append(Departures(worst[rows], *stretch, typical, found.excess, found.kind))
        order = worst.argsort(kind="stable").argsort()
        return Departures(*(np.concatenate(field)[order] for field in zip(*parts, strict=True)))


def _channel(filled: FloatArray, block: FloatArray, index: int) -> tuple[FloatArray, FloatArray]:
    """One channel, with its gaps filled and as observed."""
    X = channel_of(filled, index)
    return X, X if filled is block else channel_of(block, index)
