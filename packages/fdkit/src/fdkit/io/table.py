"""What `read_curves` returns."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.options import Period

TextArray: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False, repr=False)
class CurveTable:
    """The curves of a file. ``np.asarray(table)`` gives `values`.

    Attributes
    ----------
    values : ndarray of shape (n_curves, n_points) or (n_curves, n_points, n_channels)
        Short gaps are filled. A curve that cannot be judged keeps NaN where it has no data.
    names : ndarray of str
        As typed in the file; ISO dates for a log.
    grid : ndarray of shape (n_points,)
        The positions, ascending or descending, for ``argvals=``. Clock times count in hours.
    grid_labels : ndarray of str
        The same positions as people write them: ``"850"``, ``"Jan"``, ``"Tue 08:30"``.
    channels : tuple of str
        The name of each value column; empty for a wide file.
    filled : ndarray of int
        How many values of each curve were filled in.
    problems : ndarray of str
        Why a curve cannot be judged; empty if it can.
    groups : ndarray of str, optional
        Each curve's group, with ``group_by=``.
    dates : ndarray of datetime64[D], optional
        For a log, the first day of each curve's period.
    period : {"day", "week"}, optional
    step : int, optional
        For a log, the seconds from one point to the next.
    notes : tuple of str
        Sentences on what was merged, skipped or absent.
    source : str
        The file's name.
    """

    values: FloatArray
    names: TextArray
    grid: FloatArray
    grid_labels: TextArray
    filled: IntArray
    problems: TextArray
    channels: tuple[str, ...] = ()
    groups: TextArray | None = None
    dates: NDArray[np.datetime64] | None = None
    period: Period | None = None
    step: int | None = None
    notes: tuple[str, ...] = ()
    source: str = ""

    @property
    def judged(self) -> BoolArray:
        """Which curves are complete: ``table.values[table.judged]`` suits any estimator."""
        return np.asarray(self.problems == "", dtype=bool)

    def rows_by_group(self) -> dict[str, IntArray]:
        """The complete curves of each group, in order of appearance; one group "" if none."""
        rows = np.flatnonzero(self.judged)
        if self.groups is None:
            return {"": rows}
        members: dict[str, list[int]] = {}
        for row, group in zip(rows.tolist(), self.groups[rows], strict=True):
            members.setdefault(group, []).append(row)
        return {group: np.array(found, dtype=np.intp) for group, found in members.items()}

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        size = f"{len(self)} curves of {len(self.grid)} points"
        return f"<CurveTable {self.source!r}: {size}, {np.sum(~self.judged)} incomplete>"
