"""What the tests that remove one extreme score after another have in common."""

import numpy as np
from scipy.special import stdtrit

from fd_core.arrays import BoolArray, FloatArray
from fd_thresh.peel_kernel import peel


def removals(ordered: FloatArray, steps: int, *, both_ends: bool) -> tuple[FloatArray, BoolArray]:
    """Remove the highest value, or that farthest from the mean, up to `steps` times.

    Stops when fewer than three values remain or all are equal. Returns each value's distance from
    the mean of those that remained, in their standard deviations (with their number as divisor),
    and whether it came from the top.
    """
    steps = min(steps, len(ordered))
    deviates, from_top = np.empty(steps), np.empty(steps, np.uint8)
    taken = peel(ordered, both_ends, np.empty((len(ordered), 2)), deviates, from_top)
    return deviates[:taken], from_top[:taken].view(np.bool_)


def student_point(size: int, tail: float) -> float:
    """The upper point of Student's t for a sample of `size`. Too slow to take at every step."""
    return -float(stdtrit(size - 2, tail))


def thompson_tau(size: int | FloatArray, point: float) -> FloatArray:
    """The critical deviate in a sample of `size`, given its point of Student's t."""
    return np.asarray((size - 1) / np.sqrt(size * ((size - 2) / point / point + 1)))
