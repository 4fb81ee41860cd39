"""Where rows live: in memory, in a mapped file or in a Dask array."""

import math
import mmap
import sys
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from fd_core.arrays import IntArray
from fd_core.parallel import map_ranges

T = TypeVar("T")

VALUES_PER_BLOCK = 1 << 21


class Storage(Protocol):
    """Rows to visit in blocks. A task is called as `task(rows, index_of_first_row, *parts)`."""

    shape: tuple[int, ...]

    def map(self, task: Callable[..., T], *per_row: NDArray[Any]) -> list[T]:
        """The task's result for every block, in order."""

    def map_rows(self, task: Callable[..., NDArray[Any]]) -> Any:
        """The rows that the task gives for every block, joined."""

    def take(self, rows: IntArray) -> NDArray[Any]:
        """The rows at these indices."""


class InMemory:
    """An array, which is one block."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.shape: tuple[int, ...] = array.shape

    def map(self, task: Callable[..., T], *per_row: NDArray[Any]) -> list[T]:
        return [task(self.array, 0, *per_row)]

    def map_rows(self, task: Callable[..., NDArray[Any]]) -> Any:
        return task(self.array, 0)

    def take(self, rows: IntArray) -> NDArray[Any]:
        return self.array[rows]


class InRuns:
    """An array, visited in runs of rows, so that it is never converted whole."""

    def __init__(self, array: NDArray[Any], values_per_block: int) -> None:
        self.shape: tuple[int, ...] = array.shape
        self._array = np.asarray(array)
        self._step = max(1, values_per_block // max(1, math.prod(self.shape[1:])))

    def map(self, task: Callable[..., T], *per_row: NDArray[Any]) -> list[T]:
        def visit(rows: slice) -> T:
            block = self._array[rows]
            result = task(block, rows.start, *(values[rows] for values in per_row))
            self._release(block)
            return result

        return map_ranges(visit, self.shape[0], 2 * self._array[0].size, self._step)

    def _release(self, block: NDArray[Any]) -> None:
        """Called when a block has been used."""

    def map_rows(self, task: Callable[..., NDArray[Any]]) -> Any:
        return np.concatenate(self.map(task))

    def take(self, rows: IntArray) -> NDArray[Any]:
        return take_by_block(self, rows)


class MappedFile(InRuns):
    """A memory-mapped array, read a block a thread at a time."""

    def __init__(self, array: "np.memmap[Any, Any]") -> None:
        super().__init__(array, VALUES_PER_BLOCK)
        mapping: Any = array
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        # Dropping the pages of a copy-on-write mapping would lose the user's changes.
        can_drop = array.mode != "c" and hasattr(mmap, "MADV_DONTNEED")
        self._mapping = mapping if can_drop and isinstance(mapping, mmap.mmap) else None

    def _release(self, block: NDArray[Any]) -> None:
        """Give back the block's pages, which would otherwise count as the process's memory."""
        if self._mapping is not None:
            origin = np.frombuffer(self._mapping, np.uint8).ctypes.data
            start, stop = (address - origin for address in byte_bounds(block))
            start -= start % mmap.PAGESIZE
            self._mapping.madvise(mmap.MADV_DONTNEED, start, stop - start)


def take_by_block(storage: Storage, rows: IntArray) -> NDArray[Any]:
    """The rows at these indices, in one pass over the blocks."""
    wanted, positions = np.unique(rows, return_inverse=True)

    def pick(block: NDArray[Any], first: int) -> NDArray[Any]:
        start, stop = np.searchsorted(wanted, [first, first + len(block)])
        return np.asarray(block[wanted[start:stop] - first])

    return np.asarray(np.concatenate(storage.map(pick))[positions])


def unmasked(X: Any) -> Any:
    """`X` with NaN for what is masked, since converting it would drop the mask."""
    return np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else X


def storage_of(X: Any) -> Storage | None:
    """The storage of a numeric array, or None if `X` has yet to be converted to one."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
        if isinstance(X, np.memmap) and X.filename is not None:
            return MappedFile(X)
        return InMemory(X) if type(X) is np.ndarray else None
    # scikit-learn would take a data frame apart column by column, which costs more than a fit.
    if "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame):
        plain = all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in set(X.dtypes))
        return InMemory(X.to_numpy()) if plain else None
    # Whoever holds a Dask array has imported Dask; nobody else pays for it.
    if "dask.array" in sys.modules and isinstance(X, sys.modules["dask.array"].Array):
        from fd_core.data.dask_storage import DaskArray

        return DaskArray(X)
    return None
