"""Three views of a curve: its patterns anywhere, its patterns by quarter, and its values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from fd_cluster.space import as_points, squares_to
from fd_core.arrays import FloatArray, Singles
from fd_core.kernels.convolution import Convolutions

_DILATIONS = 6
# For each view of patterns: the filters at each dilation, shared among channels, and the windows.
_BANKS = ((42, 1), (14, 4))
_LEAST_FILTERS = 4
_SMOOTHING = 1 / 20  # of the curve
_CLIP = 6  # standard deviations
_TIE_BREAK = 1e-6


def _signals(block: FloatArray) -> FloatArray:
    """Each channel less its own mean, followed by a smoothed copy of each."""
    centred = block - block.mean(axis=2, keepdims=True)
    width = 1 + 2 * max(1, int(block.shape[2] * _SMOOTHING / 2))
    return np.concatenate([centred, uniform_filter1d(centred, width, mode="nearest")], axis=1)


def _typical(values: FloatArray) -> float:
    """The median of the positive values, or 1."""
    positive = values[values > 0]
    return float(np.median(positive)) if len(positive) else 1.0


def _counts(banks: list[Convolutions], signals: FloatArray) -> Singles:
    return np.hstack([bank.counts(signals[:, i]) for i, bank in enumerate(banks)])


@dataclass(frozen=True)
class _Patterns:
    """Standardised convolution features.

    They are rounded to integers so small that float32 holds every dot product exactly. A distance
    is then the same in any batch, whatever order BLAS adds in.
    """

    banks: list[Convolutions]
    mean: Singles
    factor: Singles
    limit: int

    @classmethod
    def of(cls, signals: FloatArray, n_filters: int, n_windows: int) -> tuple[Self, Singles]:
        n_filters = max(_LEAST_FILTERS, 2 * n_filters // signals.shape[1])
        banks = [
            Convolutions.of(signal, _DILATIONS, n_filters, n_windows)
            for signal in signals.transpose(1, 0, 2)
        ]
        counts = _counts(banks, signals)
        limit, spread = int((2**24 / counts.shape[1]) ** 0.5), counts.std(axis=0)
        factor = (limit / _CLIP / np.where(spread > 0, spread, 1)).astype(np.float32)
        patterns = cls(banks, counts.mean(axis=0), factor, limit)
        return patterns, patterns.standardise(counts)

    def standardise(self, counts: Singles) -> Singles:
        counts -= self.mean
        counts *= self.factor
        return np.rint(counts, out=counts).clip(-self.limit, self.limit, out=counts)


@dataclass(frozen=True)
class Features:
    """Curves as each view sees them."""

    patterns: list[Singles]
    values: FloatArray


@dataclass(frozen=True)
class Views:
    """The feature maps, frozen on reference curves."""

    patterns: list[_Patterns]
    scales: FloatArray
    metric: FloatArray

    @classmethod
    def of(cls, block: FloatArray, metric: FloatArray) -> tuple[Self, Features]:
        """The views of these curves, and their features."""
        signals = _signals(block)
        spreads = signals[:, : block.shape[1]].std(axis=2)
        # What is left of a flat curve once its mean is taken away is rounding, not a pattern.
        spreads[np.ptp(block, axis=2) == 0] = 0
        scales = np.tile([_typical(spread) if spread.any() else np.inf for spread in spreads.T], 2)
        signals /= scales[:, None]
        patterns, features = zip(*(_Patterns.of(signals, *bank) for bank in _BANKS), strict=True)
        return cls(list(patterns), scales, metric), Features(list(features), as_points(block))

    def features(self, block: FloatArray) -> Features:
        signals = _signals(block) / self.scales[:, None]
        patterns = [view.standardise(_counts(view.banks, signals)) for view in self.patterns]
        return Features(patterns, as_points(block))

    def squares(self, first: Features, second: Features) -> FloatArray:
        """The squared distances, of shape (3, n_first, n_second), each view in its own unit."""
        out = np.empty((len(self.patterns) + 1, len(first.values), len(second.values)))
        out[-1] = squares_to(second.values, self.metric, first.values)
        for squares, A, B in zip(out, first.patterns, second.patterns, strict=False):
            np.multiply(A @ B.T, -2, out=squares)
            squares += np.einsum("ij,ij->i", A, A)[:, None]
            squares += np.einsum("ij,ij->i", B, B)
        return out


def typical_squares(squares: FloatArray) -> FloatArray:
    """For each view, the usual squared distance among reference curves."""
    return np.array([_typical(view[:: 1 + len(view) // 32]) for view in squares])


def in_units(squares: FloatArray, typical: FloatArray) -> FloatArray:
    """Scale `squares` in place. Curves with equal patterns are told apart by their values."""
    squares /= typical[:, None, None]
    squares[:-1] += _TIE_BREAK * squares[-1]
    return squares
