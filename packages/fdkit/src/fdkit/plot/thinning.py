"""Subsampling, decimation and density images, for more data than there are pixels."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from fd_core.arrays import FloatArray, IntArray

_WIDTH, _HEIGHT = 700, 400  # pixels
_VALUES_AT_ONCE = 2**20
_MARK_PIXELS = 3
DENSITY_POINTS = 10_000


def subsample(rows: IntArray, count: int) -> IntArray:
    """`rows`, or a sample of them that is the same every time."""
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))


def _cells(values: FloatArray, count: int) -> IntArray:
    """In which of `count` equal parts of their range the `values` lie."""
    shares: FloatArray = (values - values.min()) / (np.ptp(values) or 1)
    return (shares * count).astype(np.intp).clip(max=count - 1)


def distinct_points(ax: Axes, x: FloatArray, y: FloatArray, rows: IntArray) -> IntArray:
    """Of many `rows`, a sample that shows their density and one from each spot that any covers."""
    if len(rows) <= DENSITY_POINTS:
        return rows
    across, up = ax.transScale.transform(np.column_stack([x[rows], y[rows]])).T
    spots = np.full((_WIDTH // _MARK_PIXELS, _HEIGHT // _MARK_PIXELS), -1)
    sample = subsample(np.arange(len(rows)), DENSITY_POINTS)
    cells = _cells(across, spots.shape[0]), _cells(up, spots.shape[1])
    spots[cells] = rows
    spots[cells[0][sample], cells[1][sample]] = -1
    return np.union1d(rows[sample], spots[spots >= 0])


def decimate(grid: FloatArray, X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The x and y of each curve; of a long one just its lowest and highest point in each stretch.

    Examples
    --------
    >>> x, y = decimate(np.arange(1e5), np.eye(1, 100_000, 777))
    >>> x.shape, float(x[y == 1].item())
    ((1, 1402), 777.0)
    """
    if len(grid) <= 3 * _WIDTH:
        return np.broadcast_to(grid, X.shape), X
    # Stretches are of equal width, so the sparse part of an uneven grid keeps all its points.
    cells = _cells(abs(grid - grid[0]), _WIDTH)
    _, starts, stretch = np.unique(cells, return_index=True, return_inverse=True)
    kept = [np.tile([0, len(grid) - 1], (len(X), 1))]
    for extreme in np.fmin, np.fmax:
        is_extreme = extreme.reduceat(X, starts, axis=1)[:, stretch] == X
        last = np.maximum.reduceat(is_extreme * np.arange(len(grid)), starts, axis=1)
        # A stretch that is all NaN keeps its first point, so that the line breaks there.
        kept.append(np.maximum(last, starts))
    columns = np.sort(np.hstack(kept))
    return grid[columns], np.take_along_axis(X, columns, axis=1)


def crossings(grid: FloatArray, X: FloatArray, low: float, high: float) -> FloatArray:
    """How many curves pass through each pixel; row 0 is at `low`, column 0 at the least x."""
    if grid[0] > grid[-1]:
        grid, X = grid[::-1], X[:, ::-1]
    edges = np.linspace(grid[0], grid[-1], _WIDTH + 1)
    at = np.union1d(edges, grid)
    starts = at.searchsorted(edges)
    position = np.interp(at, grid, np.arange(len(grid)))
    left = position.astype(np.intp).clip(max=len(grid) - 2)
    weight = (position - left)[:, None]
    column = np.arange(_WIDTH)[:, None] * (_HEIGHT + 1)
    # A curve covers one run of pixels in each column: count the runs by their differences.
    steps = np.zeros(_WIDTH * (_HEIGHT + 1))
    for part in np.array_split(X, 1 + len(X) * len(at) // _VALUES_AT_ONCE):
        heights = np.ascontiguousarray((part.T - low) * (_HEIGHT / (high - low)))
        heights = heights[left] * (1 - weight) + heights[left + 1] * weight
        rows = np.nan_to_num(heights).astype(np.int16).clip(0, _HEIGHT - 1)
        missing = np.isnan(heights)
        drawn = ~(np.logical_or.reduceat(missing, starts[:-1]) | missing[starts[1:]])
        for extreme, shift, sign in (np.minimum, 0, 1), (np.maximum, 1, -1):
            bound = extreme(extreme.reduceat(rows, starts[:-1]), rows[starts[1:]])
            steps += sign * np.bincount((column + bound + shift)[drawn], minlength=len(steps))
    return steps.reshape(_WIDTH, -1).cumsum(axis=1)[:, :-1].T


def density_image(ax: Axes, grid: FloatArray, X: FloatArray, colour: str, gid: str) -> None:
    """All rows of `X` as one image under the bands: darker where more pass, and visible for one."""
    low, high = float(np.nanmin(X)), float(np.nanmax(X))
    margin = (high - low or abs(high) or 1) / _HEIGHT
    low, high = low - margin, high + margin
    counts = crossings(grid, X, low, high)
    pixels = np.tile(to_rgba(colour), (*counts.shape, 1))
    pixels[..., 3] = (counts > 0) * (0.2 + 0.6 * np.log(counts.clip(1)) / np.log1p(counts.max()))
    extent = grid.min(), grid.max(), low, high
    image = ax.imshow(pixels, aspect="auto", origin="lower", extent=extent, zorder=0.9, gid=gid)
    image.sticky_edges.y.clear()
