"""The texture of a curve, as a row of small whole numbers."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels import texture_kernel as kernel
from fd_outlier.auto.neighbours import Codes, even_edges

_LANES = 8  # as in the kernel
_CODES_A_STEP = 32  # rows are padded to whole vectors


@dataclass(frozen=True)
class Texture:
    """Histograms of a curve's values, slopes and bends, by scale and by stretch of the grid.

    A code grows with the share s of a stretch that lies above one of the reference's quantiles
    there, as √s − √(1 − s), whose noise is much the same at any s. It changes little when a
    feature moves a little, and no single value can dominate it.
    """

    _scales: int
    _edges: IntArray
    _levels: Singles

    STRETCHES = 5
    QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
    WHOLE = 240  # the code of a share of 1

    @classmethod
    def of(cls, X: FloatArray, resolution: float) -> Self:
        """From reference curves of order 1. Differences within `resolution` are rounding."""
        size, lag = X.shape[1], 1
        lengths = [size]
        while size > 2 * lag and lag <= max(1, X.shape[1] / 8):
            lengths += [size - lag, size - 2 * lag]
            size, lag = size - lag, 2 * lag
        starts = np.cumsum([0, *lengths])
        stretches = [
            start + even_edges(length, cls.STRETCHES)[1:]
            for start, length in zip(starts, lengths, strict=False)
        ]
        edges = np.concatenate([starts[:1], *stretches])
        levels = np.zeros((len(edges) - 1, _LANES), np.float32)
        texture = cls(len(lengths) // 2, edges, levels)
        bank, quantiles = texture._bank(X), np.array(cls.QUANTILES)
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
        count = len(self.QUANTILES)
        size = len(self._levels) * count
        out = np.zeros((len(X), size + -size % _CODES_A_STEP), np.int16)
        kernel.shares_above(self._bank(X), self._edges, self._levels, count, self.WHOLE, out)
        return out
