"""Convolution features in the manner of MiniRocket (Dempster, Schmidt and Webb, 2021).

A feature counts the points of a window at which a dilated filter's output exceeds a threshold. It
tells how much of a pattern the window holds, wherever in the window that lies.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels.convolution_kernel import count_above
from fd_core.parallel import map_ranges

_TAPS, _LEVELS = 9, 4
_FILTERS = np.array(list(combinations(range(_TAPS), 3)))
_PROBES = 512
_GOLDEN = (5**0.5 - 1) / 2
# Lifts a threshold off tied outputs, such as those of flat stretches, where rounding would decide.
_ABOVE_TIES = 1e-4


@dataclass(frozen=True)
class Convolutions:
    """Filters with their thresholds, for curves of one length whose values are of the order of 1.

    Attributes
    ----------
    dilations : ndarray of shape (n_dilations,)
    raised : ndarray of shape (n_dilations, n_filters, 3)
        The taps that are 2; the other six are −1.
    levels : ndarray of shape (n_dilations, n_filters, 4)
        Thresholds on a third of the output.
    edges : ndarray of shape (n_windows + 1,)
    """

    dilations: IntArray
    raised: IntArray
    levels: Singles
    edges: IntArray

    @classmethod
    def of(
        cls, X: FloatArray, n_dilations: int = 6, n_filters: int = 84, n_windows: int = 1
    ) -> Self:
        """Set the thresholds at quantiles of the outputs, at points spread evenly over `X`.

        With fewer than all 84 filters, each dilation takes a different selection.
        """
        n, size = X.shape
        widest = max(1, (size - 1) / (_TAPS - 1))
        dilations = np.geomspace(1, widest, n_dilations).round().astype(np.intp)
        serial = np.arange(n_dilations * n_filters).reshape(n_dilations, n_filters)
        raised = _FILTERS[serial * 37 % len(_FILTERS)]  # 37 and 84 are coprime
        weights = (raised[..., None] == np.arange(_TAPS)).sum(axis=2) - 1 / 3
        probes = np.arange(_PROBES)
        rows, points = probes * n // _PROBES, (probes * _GOLDEN % 1 * size).astype(np.intp)
        offsets = dilations[:, None, None] * (np.arange(_TAPS)[:, None] - _TAPS // 2)
        outputs = (weights @ X[rows, (points + offsets).clip(0, size - 1)]).astype(np.float32)
        outputs.sort()
        quantiles = (np.arange(_LEVELS) + (serial[..., None] + 1) * _GOLDEN % 1) / _LEVELS
        levels = np.take_along_axis(outputs, (quantiles * _PROBES).astype(np.intp), axis=2)
        edges = np.linspace(0, size, min(n_windows, size) + 1).round().astype(np.intp)
        return cls(dilations, raised, levels + np.float32(_ABOVE_TIES), edges)

    def counts(self, X: FloatArray) -> Singles:
        """A row for each curve, in the order (dilation, filter, window, level)."""
        out = np.empty((len(X), self.levels.size * (len(self.edges) - 1)), np.float32)

        def fill(rows: slice) -> None:
            values = np.ascontiguousarray(X[rows].clip(-1e30, 1e30), np.float32)
            count_above(values, self.dilations, self.raised, self.levels, self.edges, out[rows])

        map_ranges(fill, len(X), self.levels.size * X.shape[1] / 16, step=64)
        return out
