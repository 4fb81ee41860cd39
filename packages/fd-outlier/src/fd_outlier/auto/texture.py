"""The texture of a curve, as a row of small whole numbers."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels import texture_kernel as kernel
from fd_outlier.auto import constants as c
from fd_outlier.auto.neighbours import LANES, Codes, even_edges

_CODES_A_STEP = 2 * LANES  # rows are padded to whole vectors


@dataclass(frozen=True)
class Texture:
    """Histograms of a curve's values and first and second differences, by scale and by stretch.

    A code grows with the share s of a stretch that lies above one of the reference's quantiles
    there, as √s − √(1 − s), whose noise is much the same at any s. It changes little when a
    feature moves a little, and no single value can dominate it.
    """

    _scales: int
    _edges: IntArray
    _levels: Singles

    WHOLE = 240  # the code of a share of 1

    @classmethod
    def of(cls, X: FloatArray, resolution: float) -> Self:
        """From reference curves of order 1. Differences within `resolution` are rounding."""
        size, lag = X.shape[1], 1
        lengths = [size]
        while size > 2 * lag and lag <= max(1, c.LONGEST_LAG * X.shape[1]):
            lengths += [size - lag, size - 2 * lag]
            size, lag = size - lag, 2 * lag
        starts = np.cumsum([0, *lengths])
        stretches = [
            start + even_edges(length, c.STRETCHES)[1:]
            for start, length in zip(starts, lengths, strict=False)
        ]
        edges = np.concatenate([starts[:1], *stretches])
        levels = np.zeros((len(edges) - 1, LANES), np.float32)
        texture = cls(len(lengths) // 2, edges, levels)
        bank, quantiles = texture._bank(X), (np.arange(c.LEVELS) + 0.5) / c.LEVELS
        for row, (start, stop) in zip(levels, pairwise(edges), strict=True):
            values = np.sort(bank[:, start:stop], axis=None)
            row[: len(quantiles)] = values[(quantiles * len(values)).astype(np.intp)]
        # Tied values must all fall on one side of a level, however they were rounded.
        levels += 1e-6 * np.abs(levels) + resolution
        return texture

    def _bank(self, X: FloatArray) -> Singles:
        bank = np.empty((len(X), self._edges[-1]), np.float32)
        kernel.filter_bank(X.copy(), self._scales, bank)
        return bank

    def codes(self, X: FloatArray) -> Codes:
        size = len(self._levels) * c.LEVELS
        out = np.zeros((len(X), size + -size % _CODES_A_STEP), np.int16)
        kernel.shares_above(self._bank(X), self._edges, self._levels, c.LEVELS, self.WHOLE, out)
        return out
