"""The rows of a Dask array. Imported only when one is passed."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from fd_core.arrays import IntArray
from fd_core.data.storage import take_by_block, unmasked
from fd_core.parallel import inline

T = TypeVar("T")


def _run(task: Callable[..., T], rows: NDArray[Any], first: int, *parts: NDArray[Any]) -> T:
    with inline():  # Dask already runs a task on every core
        return task(unmasked(rows), first, *parts)


def _node(value: object) -> Any:
    """One key of the graph, so that a worker receives the value once for all its blocks."""
    return delayed(value, pure=False, traverse=False)


class DaskArray:
    """A Dask array, rechunked so that every block holds whole curves."""

    def __init__(self, array: Any) -> None:
        if array.dtype.kind not in "fiub":
            raise ValueError(f"X must hold real numbers; got a Dask array of {array.dtype}.")
        if np.isnan(array.shape).any():
            array = array.copy().compute_chunk_sizes()
        self.shape: tuple[int, ...] = array.shape
        self._array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))

    def _calls(self, task: Callable[..., Any], *per_row: NDArray[Any]) -> list[tuple[Any, int]]:
        shared, run = _node(task), delayed(_run, pure=False)
        edges = pairwise(accumulate(self._array.chunks[0], initial=0))
        return [
            (run(shared, block, start, *(_node(v[start:stop]) for v in per_row)), stop - start)
            for block, (start, stop) in zip(self._array.to_delayed().flat, edges, strict=True)
            if stop > start
        ]

    def map(self, task: Callable[..., T], *per_row: NDArray[Any]) -> list[T]:
        return list(compute(*(call for call, _ in self._calls(task, *per_row))))

    def map_rows(self, task: Callable[..., NDArray[Any]]) -> Any:
        # One made-up curve tells the result's type and width without reading any data.
        probe = task(np.zeros((1, *self.shape[1:])), 0)
        return da.concatenate(
            [
                da.from_delayed(call, (length, *probe.shape[1:]), meta=probe[:0])
                for call, length in self._calls(task)
            ]
        )

    def take(self, rows: IntArray) -> NDArray[Any]:
        return take_by_block(self, rows)
