"""Why a curve is odd: the kind, the place, and the value there beside the typical one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Explanation:
    """What stands out most in one curve.

    Attributes
    ----------
    kind : str
        The kind of outlyingness that is strongest.
    outlyingness : float
        Its size: 0 is typical, and 1 is the method's own fence.
    channel : int
        The worst channel; 0 for curves without channels.
    column : int
        The column of `X` at which the curve departs most.
    where : float
        That column's position on the grid.
    observed, typical : float
        The curve's value there, and the reference's.
    """

    kind: str
    outlyingness: float
    channel: int
    column: int
    where: float
    observed: float
    typical: float

    def __str__(self) -> str:
        return f"{self.kind}: {self.observed:g} at {self.where:g}, typically {self.typical:g}"


@dataclass(frozen=True, eq=False)
class Explanations:
    """An `Explanation` for each curve: index it for one, or read a field as an array of all."""

    kind: NDArray[np.object_]
    outlyingness: FloatArray
    channel: IntArray
    column: IntArray
    where: FloatArray
    observed: FloatArray
    typical: FloatArray

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.kind)

    @overload
    def __getitem__(self, rows: int) -> Explanation: ...
    @overload
    def __getitem__(self, rows: slice | IntArray) -> Self: ...
    def __getitem__(self, rows: int | slice | IntArray) -> Explanation | Self:
        columns = [getattr(self, field.name) for field in fields(self)]
        if isinstance(rows, int | np.integer):
            return Explanation(*(column.item(rows) for column in columns))
        return type(self)(*(column[rows] for column in columns))

    def __iter__(self) -> Iterator[Explanation]:
        return (self[row] for row in range(len(self)))
