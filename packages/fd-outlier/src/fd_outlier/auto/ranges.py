"""Share curves out among threads, and put the results together again."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.parallel import map_ranges

T = TypeVar("T")


def over_curves(function: Callable[[slice], T], X: FloatArray) -> list[T]:
    """`function` of equal ranges of curves, each long enough to hide Python's overhead."""
    longest = min(1024, max(8, 2**21 // X.shape[-1]))
    ranges = 2 * -(-len(X) // (2 * longest)) if len(X) * (500 + X.shape[-1]) > 250_000 else 1
    return map_ranges(function, len(X), 5000 + 4 * X.shape[-1], -(-len(X) // ranges))


def in_ranges(function: Callable[[slice], T], X: FloatArray) -> T:
    """The same, with the arrays joined at any depth of named tuples and dicts."""
    return cast(T, _joined(over_curves(function, X)))


def _joined(parts: Sequence[Any]) -> Any:
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, dict):
        return {key: _joined([part[key] for part in parts]) for key in first}
    if isinstance(first, tuple):
        return type(first)(*map(_joined, zip(*parts, strict=True)))
    return np.concatenate(parts)


def gathered(X: FloatArray, rows: IntArray) -> FloatArray:
    """``X[rows]``, on several threads."""
    out = np.empty((len(rows), *X.shape[1:]))
    # Any mode but the default, which writes through a buffer.
    map_ranges(lambda part: X.take(rows[part], 0, out[part], "clip"), len(rows), X[0].size)
    return out
