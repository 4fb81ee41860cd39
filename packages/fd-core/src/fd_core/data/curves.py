"""Users' curves as checked blocks of rows, wherever they are stored.

Methods compute on *blocks*: C-ordered float64 arrays of shape (n_curves, n_channels, n_points) on
the ascending grid, with finite values. An array in memory is one block.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.grid import Grid
from fd_core.data.parameters import column_labels, generator
from fd_core.data.range_kernel import largest_magnitude
from fd_core.data.storage import InMemory, Storage, storage_of, unmasked
from fd_core.parallel import map_ranges

T = TypeVar("T")

# Fourth powers of the values must fit in a float64.
LARGEST_VALUE = 1e70
_VALUES_CONVERTED = 1 << 16


@dataclass
class _BlockFormat:
    """How stored rows become a block. Small, since it travels to every Dask task."""

    descending: bool
    allow_nan: bool
    channel: int | None = None
    all_checked: bool = False

    def __call__(self, rows: NDArray[Any], first_row: int | IntArray) -> FloatArray:
        view = rows[:, None, :] if rows.ndim == 2 else rows.transpose(0, 2, 1)
        source = view[..., ::-1] if self.descending else view
        ready = source.dtype == np.float64 and source.flags.c_contiguous
        block = source if ready else np.empty(source.shape)

        def in_range(part: slice) -> bool:
            if not ready:
                block[part] = source[part]
            if self.all_checked or largest_magnitude(block[part].ravel()) <= LARGEST_VALUE:
                return True
            return self.allow_nan and not (np.abs(block[part]) > LARGEST_VALUE).any()

        size = block.shape[1] * block.shape[2]
        # Rows are converted a few at a time, since a transposition needs both sides in the cache.
        cost, step = 2.0 * size, max(8, _VALUES_CONVERTED // size)
        if ready and not self.allow_nan:  # then they are only read
            cost, step = size / 4, 0
        if len(block) and not all(map_ranges(in_range, len(block), cost, step)):
            self._refuse(rows, first_row)
        return block if self.channel is None else np.ascontiguousarray(block[:, [self.channel]])

    def _refuse(self, rows: NDArray[Any], first_row: int | IntArray) -> NoReturn:
        size = np.abs(rows, dtype=np.float64)
        bad = size > LARGEST_VALUE if self.allow_nan else ~(size <= LARGEST_VALUE)
        at = np.unravel_index(bad.argmax(), bad.shape)
        row = first_row + at[0] if isinstance(first_row, int) else first_row[at[0]]
        place = f"row {row}, column {at[1]}" + (f", channel {at[2]}" if len(at) > 2 else "")
        if np.isfinite(rows[at]):
            raise ValueError(
                f"X holds {rows[at]:g} at {place}. Values beyond {LARGEST_VALUE:g} are too large "
                "to compute with: rescale the curves."
            )
        raise ValueError(
            f"X contains {'NaN' if np.isnan(rows[at]) else 'infinity'} at {place}. Mark missing "
            "values as NaN and fill them with fd_core.preprocessing.CurveImputer."
        )


def _on_block(
    to_block: _BlockFormat, function: Callable[..., T], rows: NDArray[Any], first: int, *more: Any
) -> T:
    return function(to_block(rows, first), *more)


@dataclass(frozen=True)
class Curves:
    """Curves on a grid, to be visited block by block.

    Attributes
    ----------
    grid : Grid
    has_channels : bool
        Whether the user's array had a third axis.
    """

    grid: Grid
    has_channels: bool
    n_curves: int
    n_channels: int
    _storage: Storage
    _to_block: _BlockFormat | None  # None once the storage holds a finished block

    @classmethod
    def of(cls, storage: Storage, grid: Grid, *, allow_nan: bool = False) -> Self:
        """The curves in `storage`, which comes from `stored`."""
        n_curves, _, *channels = storage.shape
        to_block = _BlockFormat(grid.descending, allow_nan)
        describe = partial(cls, grid, bool(channels), n_curves, channels[0] if channels else 1)
        if isinstance(storage, InMemory):
            return describe(InMemory(to_block(storage.array, 0)), None)
        return describe(storage, to_block)

    @property
    def n_points(self) -> int:
        return len(self.grid.points)

    @property
    def in_memory(self) -> bool:
        return self._to_block is None

    def _task(self, function: Callable[..., T]) -> Callable[..., T]:
        if self._to_block is None:
            return lambda block, _, *more: function(block, *more)
        return partial(_on_block, self._to_block, function)

    def map(self, function: Callable[..., T], *per_curve: NDArray[Any]) -> list[T]:
        """`function(block, *parts)` of every block, in order, with its part of each `per_curve`.

        The function may run in another process: it must return what it finds, not write it to
        an argument, and hold no more than it needs.
        """
        results = self._storage.map(self._task(function), *per_curve)
        if self._to_block is not None:
            self._to_block.all_checked = True
        return results

    def map_rows(self, function: Callable[[FloatArray], NDArray[Any]]) -> Any:
        """The rows that `function` gives for each block, joined. Lazy for a Dask array."""
        return self._storage.map_rows(self._task(function))

    def take(self, rows: IntArray) -> FloatArray:
        """The block of the curves at `rows`."""
        taken = self._storage.take(rows)
        return taken if self._to_block is None else self._to_block(taken, rows)

    def sample(self, size: int, random_state: Seed) -> FloatArray:
        """A uniform sample of at most `size` curves in their order, whatever the blocks."""
        if self.n_curves <= size:
            return self.whole()
        return self.take(np.sort(generator(random_state).choice(self.n_curves, size, False)))

    def whole(self) -> FloatArray:
        """All curves as one block, which may be the user's own array: never write to it."""
        blocks: list[FloatArray] = self.map(np.asarray)
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def holding(self, block: FloatArray) -> Self:
        """Other curves on the same grid, given as a block."""
        shape: dict[str, Any] = {"n_curves": len(block), "n_channels": block.shape[1]}
        return replace(self, _storage=InMemory(block), _to_block=None, **shape)

    def channel(self, index: int) -> Self:
        """One channel of the curves."""
        if self.n_channels == 1:
            return self
        if self._to_block is None:
            return self.holding(channel_of(self.whole(), index)[:, None])
        return replace(self, n_channels=1, _to_block=replace(self._to_block, channel=index))

    def as_given(self, block: FloatArray) -> FloatArray:
        """A block, such as cluster centres, laid out as the user's curves are."""
        block = self.grid.as_given(block)
        return block.transpose(0, 2, 1) if self.has_channels else block[:, 0]


def channel_of(block: FloatArray, index: int) -> FloatArray:
    """One channel of a block, as a C-ordered (n_curves, n_points) array."""
    return np.ascontiguousarray(block[:, index])


def stored(X: ArrayLike, *, channels: bool = True) -> Storage:
    """`X` as numbers of shape (n_obs, n_points) or, if allowed, (n_obs, n_points, n_channels)."""
    storage = storage_of(X)
    # scikit-learn's check takes longer than a small fit, so plain arrays skip it.
    if storage is None or len(storage.shape) < 2 or 0 in storage.shape[:2]:
        storage = InMemory(
            check_array(unmasked(X), dtype=np.float64, allow_nd=True, ensure_all_finite=False)
        )
    if len(storage.shape) > 2 + channels or 0 in storage.shape:
        shapes = "(n_obs, n_points)" + " or (n_obs, n_points, n_channels)" * channels
        raise ValueError(f"X must have the shape {shapes}; got {storage.shape}.")
    return storage


def as_curves(X: ArrayLike, argvals: ArrayLike | None = None, *, channels: bool = True) -> Curves:
    """Check the curves that a plain function was given."""
    storage = stored(X, channels=channels)
    return Curves.of(storage, Grid.of(argvals, storage.shape[1]))


def check_same_columns(expected: list[Any] | None, X: object) -> None:
    """Refuse a data frame whose columns are not those of the reference, in that order."""
    given = column_labels(X)
    for position, (old, new) in enumerate(zip(expected or [], given or [], strict=False)):
        if old != new:
            raise ValueError(
                f"Column {position} of X is {new!r}, but that of the reference curves is {old!r}. "
                "The columns must be the same and in the same order."
            )
