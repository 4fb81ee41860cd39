"""What `read_curves` returns."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.options import Period, StampEdge

TextArray: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False, repr=False)
class CurveTable:
    """The curves of a file. ``np.asarray(table)`` gives `values`.

    Attributes
    ----------
    values : ndarray of shape (n_curves, n_points) or (n_curves, n_points, n_channels)
        Short gaps are filled. A curve that cannot be judged keeps NaN where it has no data.
    observed : ndarray, shaped as `values`
        The readings alone: NaN wherever there was none, also in curves that have a problem.
        It is the same array as `values` if nothing was filled.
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
        For a log, the stretch that makes one curve.
    step : int, optional
        For a log, the seconds from one point to the next.
    series : ndarray of str, optional
        For a log of several series, the one that each curve belongs to.
    covariates : ndarray of shape (n_curves, n_points, n_covariates), optional
        For a log, the columns named by ``covariate=``, with NaN where they have no reading.
    covariate_names : tuple of str
        The name of each covariate.
    stamps : {"start", "end"}, optional
        For a log, the end of its interval that a stamp was taken to mark.
    cumulative : tuple of bool
        For a log, whether each channel was a running total. `values` holds the use per step.
    sparse : bool
        Whether the curves of a long file have too few readings for a common grid. `observed`
        then holds each curve's own readings on a fine grid, nothing is filled, and only a curve
        without any reading has a problem.
    notes : tuple of str
        Sentences on what was merged, skipped or absent.
    source : str
        The file's name.

    Examples
    --------
    >>> from io import StringIO
    >>> from fdkit import read_curves
    >>> table = read_curves(StringIO("id,0,1,2,3,4\\na,1,2,,4,5\\n"))
    >>> table.values.tolist(), table.observed.tolist()
    ([[1.0, 2.0, 3.0, 4.0, 5.0]], [[1.0, 2.0, nan, 4.0, 5.0]])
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
    observed: FloatArray = field(default_factory=lambda: np.empty(0))
    series: TextArray | None = None
    covariates: FloatArray | None = None
    covariate_names: tuple[str, ...] = ()
    stamps: StampEdge | None = None
    cumulative: tuple[bool, ...] = ()
    sparse: bool = False

    def __post_init__(self) -> None:
        if not self.observed.size:
            object.__setattr__(self, "observed", self.values)

    @property
    def judged(self) -> BoolArray:
        """Which curves have no problem. Unless `sparse`, their `values` hold no NaN."""
        return np.asarray(self.problems == "", dtype=bool)

    def rows_by_group(self) -> dict[str, IntArray]:
        """Split the curves that have no problem by group.

        Returns
        -------
        dict of str to ndarray of int
            The rows of each group, in order of appearance; one group "" if there are none.
        """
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
