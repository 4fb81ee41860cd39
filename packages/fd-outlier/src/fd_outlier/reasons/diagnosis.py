"""Name a fault by the simple model that accounts best for the residuals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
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
        The expected values, and the positive standard deviation of an ordinary residual.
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
    # A fault's size does not follow the noise, so quiet points get no more than the median weight.
    unit = np.maximum(scale, np.median(scale, axis=1, keepdims=True))
    kind, inside = _best_model(residual / unit, expected, seen / unit, roughness)

    if p > 1:
        surprise = -np.log(np.broadcast_to(repeat_rate, (n, p - 1)))
        run = Stretches.of_heaviest_run(observed[:, 1:] == observed[:, :-1], surprise)
        stuck = run.total > STUCK_SURPRISE
        kind[stuck], inside[stuck] = "stuck", run._replace(last=run.last + 1).mask(p)[stuck]
    squares = np.square(residual / scale)
    # Zero means no signal only for a quantity that is never negative.
    lost = (np.abs(observed) < _DROPOUT * expected) & (expected.min(axis=1, keepdims=True) >= 0)
    run = Stretches.of_heaviest_run(lost | (observed == 0), squares * lost)
    dropout = run.total > _UNEXPLAINED / 2 * squares.sum(axis=1)
    kind[dropout], inside[dropout] = "dropout", run.mask(p)[dropout]

    inside = np.where((inside & seen).any(axis=1, keepdims=True), inside & seen, seen)
    column = np.where(inside, np.abs(residual / unit), -1).argmax(axis=1)
    first, last = inside.argmax(axis=1), p - 1 - inside[:, ::-1].argmax(axis=1)
    return Diagnosis(kind, first, last, column, residual.sum(axis=1, where=inside))


def _best_model(
    z: FloatArray, expected: FloatArray, weights: FloatArray, roughness: FloatArray | None
) -> tuple[NDArray[np.object_], BoolArray]:
    """The kind and the stretch. `z` is the residual times `weights`, which are 0 in gaps."""
    n, p = z.shape
    whole, total = np.ones((n, p), bool), np.square(z).sum(axis=1)
    stretch = _offset_stretch(z)
    peak = np.abs(z).argmax(axis=1)
    spike = Stretches(peak, peak, total).mask(p)
    centred = expected - expected.mean(axis=1, keepdims=True)
    models = [  # the kind, its stretch, the sum of squares that it explains, and its parameters
        ("level", whole, _explained(z, weights), 1),
        ("amplitude", whole, _explained(z, expected * weights), 1),
        ("amplitude", whole, _explained(z, centred * weights), 1),
        ("timing", whole, _explained_by_shift(z, expected, weights), 1),
        ("spike", spike, _explained(z, spike), 1),
        ("level", stretch, _explained(z, stretch * weights), 3),
    ]
    names, masks, explained, parameters = map(np.array, zip(*models, strict=True))
    left = 1 - explained / np.where(total > 0, total, 1)
    # Each parameter must take a further tenth off what is left.
    best, rows = (left * 1.1 ** parameters[:, None]).argmin(axis=0), np.arange(n)
    kind, inside = names.astype(object)[best], masks[best, rows]
    kind[(best == len(models) - 1) & (inside.sum(axis=1) <= max(1, p // 24))] = "spike"

    poor = left[best, rows] > _UNEXPLAINED
    kind[poor], inside[poor] = "shape", stretch[poor]
    # A spike is rough too, so its three second differences are left out.
    bends = np.sort(np.square(np.diff(z, 2, axis=1)), axis=1)
    spread_out = bends[:, :-3].sum(axis=1) > bends[:, -3:].sum(axis=1) / 2
    if roughness is None:  # white noise has second differences of six times its variance
        rough, smooth = bends.sum(axis=1) > 3 * total, np.zeros(n, bool)
    else:
        rough, smooth = roughness > _ROUGH, roughness < 1 / _ROUGH
    rough &= spread_out & (bends.sum(axis=1) > total)
    kind[poor & smooth], kind[rough] = "smooth", "rough"
    inside[(poor & smooth) | rough] = True
    return kind, inside


def _explained(z: FloatArray, regressor: FloatArray | BoolArray) -> FloatArray:
    """The sum of squares of each row that a multiple of its `regressor` accounts for."""
    norms = np.square(regressor, dtype=np.float64).sum(axis=1)
    return np.asarray(np.square((z * regressor).sum(axis=1)) / np.where(norms > 0, norms, 1))


def _explained_by_shift(z: FloatArray, expected: FloatArray, weights: FloatArray) -> FloatArray:
    """The same for the expected curve moved along the grid, whose ends are held."""
    p = z.shape[1]
    lags = np.unique(np.ceil(np.linspace(0, p / 6, _SHIFTS + 1)[1:]).astype(np.intp))
    best = np.zeros(len(z))
    for lag in (*lags, *-lags):
        change = (expected[:, (np.arange(p) - lag).clip(0, p - 1)] - expected) * weights
        cross, norms = (z * change).sum(axis=1), np.square(change).sum(axis=1)
        # A share of the change stands for a smaller shift; a multiple of it stands for none.
        share = (cross / np.where(norms > 0, norms, 1)).clip(0, 1)
        best = np.maximum(best, share * (2 * cross - share * norms))
    return best


def _offset_stretch(z: FloatArray) -> BoolArray:
    """Where a constant offset fits best: the residuals there exceed half of their own mean."""
    masks = []
    for signed in z, -z:
        height = np.sqrt(np.square(signed.clip(0)).mean(axis=1, keepdims=True))
        for _ in range(3):
            mask = Stretches.of_largest_sum(signed - height / 2).mask(z.shape[1])
            height = signed.mean(axis=1, where=mask, keepdims=True).clip(0)
        masks.append(mask)
    high, low = masks
    return np.where((_explained(z, high) >= _explained(z, low))[:, None], high, low)
