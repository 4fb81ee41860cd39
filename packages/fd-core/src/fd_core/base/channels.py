"""Run a one-channel method on every channel, and let the worst one speak."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.base.explanation import Departures
from fd_core.base.reference import Assessment, BlockReference, Reference
from fd_core.data.curves import channel_of
from fd_core.stats.profile import Profile
from fd_core.stats.spread import FlatPoints

Judge = Callable[[Any, FloatArray], Assessment | Mapping[str, FloatArray]]


@dataclass(frozen=True)
class FrozenChannel:
    """Whatever a detector froze of one channel, with a few of its curves to explain by."""

    reference: Any
    judge: Judge
    examples: FloatArray
    identical: bool

    def assess(self, X: FloatArray, known: Assessment | None = None) -> Assessment:
        if not self.identical:
            return known or self._judged(X)
        with np.errstate(all="ignore"):
            found = known or self._judged(X)
        if found.own_score is not None:
            return found
        # Copies of one curve give no method a scale, and any other curve is outlying.
        flat = FlatPoints.of(self.examples[0], self.examples[0])
        departure = flat.outlyingness(X, self._profile().spread).clip(0)
        kinds = {kind: np.zeros(len(X)) for kind in found.kinds}
        kinds["magnitude" if "magnitude" in kinds else next(iter(kinds))] = departure
        return replace(found, kinds=kinds)

    def _judged(self, X: FloatArray) -> Assessment:
        found = self.judge(self.reference, X)
        if isinstance(found, Assessment):
            return found
        shaped = isinstance(found, Mapping) and all(
            np.shape(u) == (len(X),) for u in found.values()
        )
        if not shaped or not found:
            raise TypeError(
                "outlyingness must return a dict that maps each kind to one number a curve, "
                'such as {"spike": array of shape (n_curves,)}.'
            )
        return Assessment({kind: np.asarray(u, np.float64) for kind, u in found.items()})

    def _profile(self) -> Profile:
        return Profile.of_sorted(np.sort(self.examples.T))

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        if isinstance(self.reference, Reference) and (own := self.reference.expected(X)):
            return own
        profile = self._profile()
        return profile.median, profile.spread


class ByChannel(BlockReference):
    """One frozen reference for each channel."""

    def __init__(self, channels: Sequence[FrozenChannel]) -> None:
        self.channels = channels
        if len(channels) == 1 and isinstance(channels[0].reference, Reference):
            self.own_fence = channels[0].reference.own_fence

    def assess(self, block: FloatArray) -> Assessment:
        return side_by_side([c.assess(channel_of(block, k)) for k, c in enumerate(self.channels)])

    def locate(self, block: FloatArray, assessment: Assessment) -> Departures:
        by_channel = [u for u in assessment.kinds.values() if u.ndim == 2]
        worst = np.zeros(len(block), np.intp)
        if by_channel:
            worst = reduce(np.maximum, by_channel).argmax(axis=1)
        X = block[np.arange(len(block)), worst]
        expected, scale = np.empty_like(X), np.empty_like(X)
        for index in np.unique(worst):
            rows = worst == index
            expected[rows], scale[rows] = self.channels[index].expected(X[rows])
        return Departures.from_residuals(worst, X, expected, scale)


def side_by_side(channels: Sequence[Assessment]) -> Assessment:
    """A column for each channel. Own scores are dropped, as they carry their channel's unit."""
    first = channels[0]
    if len(channels) == 1:
        return first
    return Assessment(
        {kind: np.stack([c.kinds[kind] for c in channels], axis=1) for kind in first.kinds},
        {key: np.stack([c.statistics[key] for c in channels], axis=1) for key in first.statistics},
    )
