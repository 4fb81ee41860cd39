"""Thresholds of a histogram, as in image processing."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_choice, check_count
from fd_thresh.summaries import histogram, just_above


class HIST(BaseThresholder):
    """Flag scores above the centre of the bin that best splits their histogram.

    Parameters
    ----------
    method : {"triangle", "otsu", "yen"}
        The bin farthest below the line from the peak to the far end, the one that gives the
        greatest variance between the two sides, or their greatest entropic correlation.
    nbins : int or "auto"
        By default n to the power of 0.7, rounded down.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Zack, G. W., Rogers, W. E. and Latt, S. A. (1977). Automatic measurement of sister
       chromatid exchange frequency. Journal of Histochemistry and Cytochemistry 25(7), 741-753.
    .. [2] Otsu, N. (1979). A threshold selection method from gray-level histograms. IEEE
       Transactions on Systems, Man, and Cybernetics 9(1), 62-66.
    .. [3] Yen, J.-C., Chang, F.-J. and Chang, S. (1995). A new criterion for automatic multilevel
       thresholding. IEEE Transactions on Image Processing 4(3), 370-378.

    Examples
    --------
    >>> HIST(nbins=5).eval([0, 1, 1, 1, 1, 10])  # the cut is 3, the second bin's centre
    array([0, 0, 0, 0, 0, 1])
    """

    def __init__(self, method: str = "triangle", nbins: int | str = "auto") -> None:
        self.method = method
        self.nbins = nbins

    def cut(self, scores: FloatArray) -> float | None:
        best_bin = _METHODS[check_choice("method", self.method, _METHODS)]
        asked = int(len(scores) ** 0.7) if self.nbins == "auto" else self.nbins
        n_bins = check_count("nbins, if not 'auto',", asked)
        if n_bins < 2:
            return None
        return just_above((best_bin(histogram(scores, n_bins).astype(np.float64)) + 0.5) / n_bins)


def _triangle(counts: FloatArray) -> int:
    peak, last = int(counts.argmax()), len(counts) - 1
    mirrored = peak < last - peak
    if mirrored:
        counts, peak = counts[::-1], last - peak
    deepest = int((counts[peak] * np.arange(peak) - peak * counts[:peak]).argmax())
    return last - deepest if mirrored else deepest


def _sides(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The sums up to each bin but the last, and beyond it. Whole numbers keep ties exact."""
    running = values.cumsum()
    return running[:-1], running[-1] - running[:-1]


def _otsu(counts: FloatArray) -> int:
    below, above = _sides(counts)
    moment_below, moment_above = _sides(counts * np.arange(len(counts)))
    return int(((moment_below * above - moment_above * below) ** 2 / (below * above)).argmax())


def _yen(counts: FloatArray) -> int:
    below, above = _sides(counts)
    squares_below, squares_above = _sides(counts**2)
    return int(((below * above) ** 2 / (squares_below * squares_above)).argmax())


_METHODS = {"triangle": _triangle, "otsu": _otsu, "yen": _yen}
