"""The least value at which each view may raise an alarm.

Where curves vary in one or two ways only, such as by their gain, neighbours are very close, and a
curve in the normal tail of that variation is far from all of them. A view must therefore also
exceed what the breadth of the pattern explains.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray
from fd_outlier.auto.features import AMPLITUDE_FLOOR, Features
from fd_outlier.auto.texture import Texture


def breadth(table: NDArray[np.floating[Any]]) -> FloatArray:
    """About the deviation of each column, from gaps so short that most lie inside one pattern."""
    ordered, step = np.sort(table, axis=0), max(1, len(table) // 8)
    gaps = np.sort(ordered[step:] - ordered[:-step], axis=0)
    deviation: FloatArray = gaps[len(gaps) // 2] * len(table) / (3 * step)
    return deviation


def _dominance(table: FloatArray) -> float:
    """The breadth of the rows' main direction, less most of the second's.

    With two such directions, neighbours are far enough apart by themselves.
    """
    centred = table - table.mean(axis=0)
    axes = centred[:3].T
    for _ in range(4):  # subspace iteration
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    second, first = np.sort(np.append(breadth(centred @ axes), 0))[-2:]
    return float(first - 0.7 * second)


def floors(anchors: Features, weights: FloatArray, above: BoolArray) -> dict[str, float]:
    """By view. `above` says of anchors' bends whether they exceed the nearest other anchor's."""
    level = anchors.fine @ weights
    amplitude = np.sqrt(np.square(anchors.fine - level[:, None]) @ weights)
    # The bends of smooth curves agree for long runs, each of which is but one piece of evidence.
    turns = np.count_nonzero(above[:, 1:] != above[:, :-1]) / len(above)
    run = max(1, above.shape[1] / (2 + 2 * turns))
    return {
        "distance": 3.9 * _dominance(anchors.outline),
        "texture": 4.0 * _dominance(anchors.codes / Texture.WHOLE),
        "level": 3.4 * float(breadth(level)),
        "amplitude": 3.5 * float(breadth(np.log(amplitude + AMPLITUDE_FLOOR))),
        "peak": 5.0,
        "spike": 6.0,
        "rough": 8.0 * run,
        "smooth": 8.0 * run,
        "stuck": 9.0,
    }
