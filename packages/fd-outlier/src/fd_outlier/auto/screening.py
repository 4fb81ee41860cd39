"""A first guess at the ordinary curves, which a group of like outliers cannot fool."""

from functools import partial

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.parallel import map_ranges
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.auto.features import Features
from fd_outlier.auto.neighbours import Cells, CodeBook, Columns, mean_between

# A group is a normal pattern from this share on: between 15% of outliers and a quarter of weekends.
PATTERN_SHARE = 0.195
MOST_SUSPECTS = 0.17
SUSPECT = 1.3


def all_but_suspects(oddness: FloatArray, limit: float, crowding: float = 1) -> BoolArray:
    """False for the oddest curves, up to a share of `MOST_SUSPECTS`, that exceed `limit`.

    `crowding` scales that share, and a pattern's, where normal curves have been set aside.
    """
    last = len(oddness) - 1 - int(MOST_SUSPECTS * crowding * len(oddness))
    kept: BoolArray = oddness <= max(limit, np.partition(oddness, last)[last])
    return kept


def robust_z(values: FloatArray) -> FloatArray:
    middle = len(values) // 2
    gaps = values - np.partition(values, middle)[middle]
    z: FloatArray = gaps / (SIGMA_PER_MAD * np.partition(np.abs(gaps), middle)[middle] + 1e-3)
    return z


def _remoteness(squares: FloatArray, crowding: float) -> FloatArray:
    """How far a curve must reach to gather a pattern, against the curves that it then reaches.

    A member of a smaller group must reach into the bulk, where curves reach much less far. A member
    of a pattern stays inside it, however loose the pattern is.
    """
    far = max(2, int(PATTERN_SHARE * crowding * len(squares)))
    ordered = np.sort(np.partition(squares, far)[:, : far + 1])
    reach = np.sqrt(ordered[:, far]) + 1e-3
    on_rim = mean_between(squares, ordered[:, far * 4 // 5], ordered[:, far], reach)
    z = robust_z(np.log(reach / on_rim))
    # On the near side of a group the reach is short, but the company gives a curve away.
    return np.maximum(z, 1.15 * mean_between(squares, ordered[:, 0], ordered[:, 1 + far // 5], z))


def screen(features: Features, crowding: float) -> BoolArray:
    """Whether each curve is in a pattern, by its outline, values, broad slopes and texture."""
    spaces = [features.outline, features.coarse]
    if (cells := features.outline.shape[1]) > 1:
        spaces.append(np.diff(Cells.of(np.ones(cells), 12).means(features.outline)))
    measures = [partial(CodeBook(features.codes).squared_distances, features.codes)]
    measures += [partial(Columns(space.T).squared_distances, space) for space in spaces]
    remoteness = map_ranges(
        lambda one: _remoteness(measures[one.start](), crowding),
        len(measures),
        8 * len(features.codes) ** 2,
        step=1,
    )
    return all_but_suspects(np.max(remoteness, axis=0), SUSPECT, crowding)
