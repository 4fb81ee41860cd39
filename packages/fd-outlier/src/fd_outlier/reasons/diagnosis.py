"""Name a fault by the simple model that accounts best for the residuals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.stats.spread import ROUNDING
from fd_outlier.reasons.stretches import Stretches

# A run of equal values is a stuck sensor beyond this surprise, in nats.
STUCK_SURPRISE = 9.0
# The chance of a repeated value, where the caller has not counted it.
_REPEAT_RATE = 0.02
# A reading below this share of the expected one has dropped out.
_DROPOUT = 0.01
# A model names the fault if it leaves at most this share of the residual sum of squares.
_UNEXPLAINED = 0.5
# Second differences this many times their usual size are rough; as many times smaller, smooth.
_ROUGH = 2.0
# Shifts are tried up to a sixth of the curve, in at most this many steps to each side.
_SHIFTS = 8
# A point is a spike at this many deviations of the other second differences, in a curve whose
# other residuals are within `_ORDINARY` of their usual size.
_SPIKE, _ORDINARY = 3.0, 2.0
# The kinds of a constant, a gain about 0 and about the mean, one point, and a stretch.
_MODELS = ("level", "amplitude", "amplitude", "spike", "level")
_SPIKE_MODEL, _STRETCH = 3, 4
# A stretch has two more parameters, so it must leave less unexplained by this factor.
_STRETCH_COST = 1.2


class Diagnosis(NamedTuple):
    """For each curve: its fault's kind, the columns that bound it, and the oddest among them.

    `excess` is the sum of observed less expected values from `first` to `last`.
    """

    kind: NDArray[np.object_]
    first: IntArray
    last: IntArray
    column: IntArray
    excess: FloatArray


def diagnose(
    observed: FloatArray,
    expected: FloatArray,
    scale: FloatArray,
    *,
    roughness: FloatArray | None = None,
    repeat_rate: FloatArray | float = _REPEAT_RATE,
) -> Diagnosis:
    """Say how each curve departs from its expected curve.

    Parameters
    ----------
    observed : ndarray of shape (n_curves, n_points)
        NaN where there is no reading.
    expected, scale : ndarray, broadcast to that shape
        The expected values, and the standard deviation of an ordinary residual.
    roughness : ndarray of shape (n_curves,), optional
        The size of each curve's second differences over the usual size. Without it, no curve is
        `smooth`, and `rough` is told from the residuals alone.
    repeat_rate : ndarray or float, broadcast to (n_curves, n_points - 1)
        The chance that an ordinary curve repeats its value at each step.

    Returns
    -------
    Diagnosis
        The kinds are dropout, stuck, spike, level, amplitude, timing, rough, smooth and shape.

    Examples
    --------
    >>> usual = np.array([[1.0, 2, 4, 7, 9, 7, 4, 2]])
    >>> found = diagnose(np.array([[1.0, 2, 4, 0, 0, 7, 4, 2]]), usual, np.array(0.5))
    >>> found.kind[0], int(found.first[0]), int(found.last[0]), float(found.excess[0])
    ('dropout', 3, 4, -16.0)
    """
    n, p = observed.shape
    seen = ~np.isnan(observed)
    expected, scale = np.broadcast_to(expected, (n, p)), np.broadcast_to(scale, (n, p))
    residual = np.where(seen, observed - expected, 0)
    size = (np.abs(expected) + np.abs(residual)).max(axis=1, keepdims=True)
    scale = np.maximum(scale, np.where(size > 0, ROUNDING * size, 1))
    # A fault's size does not follow the noise, so quiet points get no more than the median weight.
    unit = np.maximum(scale, np.sort(scale, axis=1)[:, [p // 2]])
    kind, inside = _best_model(residual / unit, expected, seen / unit, roughness)

    if (repeats := observed[:, 1:] == observed[:, :-1]).any():
        surprise = -np.log(np.broadcast_to(repeat_rate, (n, p - 1)))
        run = Stretches.of_heaviest_run(repeats, surprise)
        stuck = run.total > STUCK_SURPRISE
        kind[stuck], inside[stuck] = "stuck", run._replace(last=run.last + 1).mask(p)[stuck]
    # Zero means no signal only for a quantity that is never negative.
    lost = (np.abs(observed) < _DROPOUT * expected) & (expected.min(axis=1, keepdims=True) >= 0)
    if lost.any():
        squares = np.square(residual / scale)
        run = Stretches.of_heaviest_run(lost | (observed == 0), squares * lost)
        dropout = run.total > _UNEXPLAINED / 2 * squares.sum(axis=1)
        kind[dropout], inside[dropout] = "dropout", run.mask(p)[dropout]

    inside = np.where((inside & seen).any(axis=1, keepdims=True), inside & seen, seen)
    sizes = np.abs(residual / unit) * inside
    # Within a constant offset the points differ by noise, so its middle speaks for it, not an end.
    level = sizes[kind == "level"]
    level[:, 1:-1] += level[:, 2:] + level[:, :-2]
    sizes[kind == "level"] = level
    column = np.where(inside, sizes, -1).argmax(axis=1)
    first, last = inside.argmax(axis=1), p - 1 - inside[:, ::-1].argmax(axis=1)
    return Diagnosis(kind, first, last, column, residual.sum(axis=1, where=inside))


def _best_model(
    z: FloatArray, expected: FloatArray, weights: FloatArray, roughness: FloatArray | None
) -> tuple[NDArray[np.object_], BoolArray]:
    """The kind and the stretch. `z` is the residual times `weights`, which are 0 in gaps."""
    n, p = z.shape
    squares, rows = np.square(z), np.arange(n)
    total, peak = squares.sum(axis=1), squares.argmax(axis=1)
    spike, stretch = np.arange(p) == peak[:, None], Stretches.of_best_offset(z).mask(p)
    centred = expected - expected.sum(axis=1, keepdims=True) / p
    # A share of the change that a shift makes stands for a smaller shift.
    shifts = expected[:, _shifted_columns(p)].swapaxes(0, 1) - expected
    regressors = np.concatenate([[np.ones((n, p)), expected, centred, spike, stretch], shifts])
    regressors *= weights
    products, norms = np.vecdot(regressors, z), np.vecdot(regressors, regressors)
    slopes = products / np.where(norms > 0, norms, 1)
    slopes[len(_MODELS) :] = slopes[len(_MODELS) :].clip(0, 1)
    left = 1 - slopes * (2 * products - slopes * norms) / np.where(total > 0, total, 1)
    cost = left.copy()
    cost[_STRETCH] *= _STRETCH_COST
    best = cost.argmin(axis=0)
    kind = np.array([*_MODELS, "timing"], object)[np.minimum(best, len(_MODELS))]
    poor = left[best, rows] > _UNEXPLAINED
    kind[poor] = "shape"
    inside = stretch | ~(poor | (best == _STRETCH))[:, None]
    kind[~poor & (best == _STRETCH) & (stretch.sum(axis=1) <= max(1, p // 24))] = "spike"

    # A spike is rough too, so its three second differences are set apart.
    bends = np.sort(np.square(z[:, 2:] - 2 * z[:, 1:-1] + z[:, :-2]), axis=1)
    largest, others = bends[:, -3:].sum(axis=1), bends[:, :-3].sum(axis=1)
    if roughness is None:  # white noise has second differences of six times its variance
        rough, smooth = largest + others > 3 * total, np.zeros(n, bool)
    else:
        rough, smooth = roughness > _ROUGH, poor & (roughness < 1 / _ROUGH)
    rough &= (others > largest / 2) & (largest + others > total)
    kind[smooth], kind[rough] = "smooth", "rough"
    inside[smooth | rough] = True
    # In a long curve that is ordinary but for a spike, the spike is a small part of the residual.
    height = squares[rows, peak]
    sharp = (largest > 4 * height) & (largest * p > 6 * _SPIKE**2 * others)
    lone = (~poor & ~rough & (best == _SPIKE_MODEL)) | (sharp & (total - height < _ORDINARY**2 * p))
    kind[lone], inside[lone] = "spike", spike[lone]
    return kind, inside


def _shifted_columns(n_points: int) -> IntArray:
    """A row of columns for each shift that is tried. The ends are held."""
    step = -(-n_points // (6 * _SHIFTS))
    lags = np.arange(step, n_points / 6 + step, step, dtype=np.intp)
    return np.clip(np.arange(n_points) + np.concatenate([lags, -lags])[:, None], 0, n_points - 1)
