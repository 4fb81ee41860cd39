"""Why a curve is odd: the kind, the place, and the value there beside the typical one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple, Self, overload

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
    first, last : int
        The columns of `X` that bound the odd stretch, inclusive: ``first <= column <= last``.
    excess : float
        The sum of observed less typical values over that stretch.

    Examples
    --------
    >>> print(Explanation("spike", 2.5, 0, 7, 3.5, 9.0, 1.0, first=7, last=7, excess=8.0))
    spike: 9 at 3.5, typically 1
    """

    kind: str
    outlyingness: float
    channel: int
    column: int
    where: float
    observed: float
    typical: float
    first: int
    last: int
    excess: float

    def __str__(self) -> str:
        return f"{self.kind}: {self.observed:g} at {self.where:g}, typically {self.typical:g}"


@dataclass(frozen=True, eq=False)
class Explanations:
    """An `Explanation` for each curve: index it for one, or read a field as an array of all.

    Attributes
    ----------
    kind, outlyingness, channel, column, where, observed, typical, first, last, excess : ndarray
        The fields of `Explanation`, each of shape (n_curves,).

    Examples
    --------
    >>> from fd_outlier import BoxplotDetector
    >>> X = np.random.default_rng(0).normal(size=(50, 20))
    >>> X[3, 5:9] += 30
    >>> why = BoxplotDetector().fit(X).explain(X)
    >>> why[3].first, why[3].last, why.excess.shape
    (5, 8, (50,))
    """

    kind: NDArray[np.object_]
    outlyingness: FloatArray
    channel: IntArray
    column: IntArray
    where: FloatArray
    observed: FloatArray
    typical: FloatArray
    first: IntArray
    last: IntArray
    excess: FloatArray

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Concatenate the explanations of consecutive blocks of curves.

        Parameters
        ----------
        parts : list of Explanations
            One for each block.

        Returns
        -------
        Explanations
            Those of all curves.
        """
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


class Departures(NamedTuple):
    """Where curves depart from what was expected, in points of the ascending grid.

    `kind` is None where the assessment's strongest kind is the name to give.
    """

    channel: IntArray
    point: IntArray
    first: IntArray
    last: IntArray
    typical: FloatArray
    excess: FloatArray
    kind: NDArray[np.object_] | None = None

    @classmethod
    def from_residuals(
        cls, channel: IntArray, X: FloatArray, expected: FloatArray, scale: FloatArray
    ) -> Self:
        """The largest standardised residual of each row, and the stretch round it.

        The stretch is the run over which the residual exceeds half of that peak by the most in
        sum: its width at half maximum, which noise does not cut short. NaN in `X` is passed over.
        """
        rows, columns = np.arange(len(X)), np.arange(X.shape[1] + 1)
        seen = ~np.isnan(X)
        residual = np.where(seen, X - expected, 0)
        z = residual / scale
        point = np.where(seen, np.abs(z), -1).argmax(axis=1)
        peak = z[rows, point, None]
        sums = np.zeros((len(X), len(columns)))
        np.cumsum(seen * (z * np.sign(peak) - np.abs(peak) / 2), axis=1, out=sums[:, 1:])
        before = columns[:-1] <= point[:, None]
        first = np.where(seen & before, sums[:, :-1], np.inf).argmin(axis=1)
        last = np.where(seen & (columns[:-1] >= point[:, None]), sums[:, 1:], -np.inf).argmax(
            axis=1
        )
        inside = (columns[:-1] >= first[:, None]) & (columns[:-1] <= last[:, None])
        typical = np.broadcast_to(expected, X.shape)[rows, point]
        return cls(channel, point, first, last, typical, residual.sum(axis=1, where=inside))
