"""What the classical detectors share."""

from typing import Any

from numpy.typing import ArrayLike

from fd_core import BaseDetector
from fd_core.base.contamination import cut_rule
from fd_core.data.curves import Curves

# With fewer curves, Tukey's fence misses even a gross outlier, which is part of the upper quartile.
MIN_CURVES_FOR_TUKEY = 5
# With fewer, the central band is so thin in places that over a fifth of clean curves leave it.
MIN_CURVES_FOR_BAND = 13


class ClassicalDetector(BaseDetector):
    """A detector whose own fence takes more curves than its scores do.

    Attributes
    ----------
    min_fence_curves : int
        The fewest curves that `fit` takes with ``contamination="auto"``.
    """

    min_fence_curves: Any = MIN_CURVES_FOR_TUKEY

    def _training_curves(self, X: ArrayLike, min_curves: int = 1, advice: str = "") -> Curves:
        if cut_rule(self.contamination) is None and self.min_fence_curves > min_curves:
            advice = f" That is for its own fence; a share as `contamination` needs {min_curves}."
            min_curves = self.min_fence_curves
        return super()._training_curves(X, min_curves, advice)
