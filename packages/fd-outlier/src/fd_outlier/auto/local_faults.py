"""Faults of a few points, which are too small a part of the residual for `diagnose` to name."""

import numpy as np

from fd_core.arrays import FloatArray, Singles
from fd_outlier.auto import constants as c
from fd_outlier.reasons import Diagnosis
from fd_outlier.reasons.stretches import Stretches


def with_local_faults(
    found: Diagnosis, residual: FloatArray, steps: Singles, z: dict[str, FloatArray]
) -> Diagnosis:
    """`found`, with a spike or a rough or smooth stretch where that is a curve's oddest trait.

    `steps` are the terms of the rough and smooth runs, and `z` the z-scores by view.
    """
    local = np.maximum.reduce([z["spike"], z["rough"], z["smooth"]])
    odd = (local > c.KNEE) & (local == np.maximum.reduce([*z.values()]))
    odd &= ~np.isin(found.kind, ["dropout", "stuck"])
    rough, calm = (Stretches.of_largest_sum(steps[:, k].astype(np.float64)) for k in range(2))
    # A spike rises above both neighbours, unlike the edge of a step.
    padded = np.column_stack([residual[:, 2], residual, residual[:, -3]])
    left, right = residual - padded[:, :-2], residual - padded[:, 2:]
    height = np.nan_to_num(np.abs(left + right) - np.abs(left - right))
    height *= np.pad(
        steps[:, 0] >= steps[:, 0].max(axis=1, keepdims=True), ((0, 0), (1, 1)), "edge"
    )
    tip, rows = height.argmax(axis=1), np.arange(len(residual))
    choices = [
        odd & (z["smooth"] == local),
        odd & (z["rough"] > c.KNEE) & (rough.last - rough.first > c.SPIKE_CAP),
        odd & (height[rows, tip] > np.fmax(np.abs(left), np.abs(right))[rows, tip]),
    ]
    kind = np.select(choices, ["smooth", "rough", "spike"], found.kind)
    first = np.select(choices, [calm.first + 1, rough.first + 1, tip], found.first)
    last = np.select(choices, [calm.last + 1, rough.last + 1, tip], found.last)
    inside = Stretches(first, last, local).mask(residual.shape[1]) & ~np.isnan(residual)
    changed = np.any(choices, axis=0)
    column = np.where(changed, np.where(inside, np.abs(residual), -1).argmax(axis=1), found.column)
    return Diagnosis(kind, first, last, column, residual.sum(axis=1, where=inside))
