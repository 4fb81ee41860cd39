"""The curves to draw, with their names and grid, from whatever the user holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fd_core.data.curves import stored
from fdkit.findings import Findings
from fdkit.io.table import CurveTable, TextArray
from fdkit.plot.axes import Target, label_ticks, panels, title


@dataclass(frozen=True, eq=False)
class Sample:
    """Curves, ready to be drawn.

    Attributes
    ----------
    values : ndarray of shape (n_curves, n_points, n_channels)
        NaN where there was no reading: a filled value is never drawn.
    given : array-like
        The same curves as an estimator takes them.
    rows : ndarray of int
        Each curve's row in what the user gave, from which incomplete curves are left out.
    names : ndarray
    grid : ndarray
    words : ndarray of str, optional
        The grid's labels, unless they are just its numbers.
    channels : tuple of str
    sparse : bool
        Whether each curve has just a few readings, which are drawn as points.
    """

    values: FloatArray
    given: Any
    rows: IntArray
    names: TextArray
    grid: FloatArray
    words: TextArray | None
    channels: tuple[str, ...]
    sparse: bool = False

    @classmethod
    def of(cls, X: "ArrayLike | Self", estimator: Any = None) -> Self:
        """From an array, a DataFrame or a `CurveTable`; `estimator` may know the grid."""
        if isinstance(X, Sample):
            return X
        if isinstance(X, CurveTable):
            rows = np.flatnonzero(X.judged)
            curves = X.observed if getattr(estimator, "takes_nan", False) else X.values
            return cls.of_table(X, curves[rows], rows)
        stored(X)  # for its messages on shapes that are not curves
        values = np.atleast_3d(np.asarray(X, dtype=np.float64))
        rows = np.arange(len(values))
        names, grid, words = rows, np.arange(values.shape[1], dtype=np.float64), None
        if isinstance(X, pd.DataFrame):
            names, words = X.index.astype(str), X.columns.astype(str).to_numpy(dtype=object)
            steps = np.diff(numbers := _numbers(words))
            if (steps > 0).all() or (steps < 0).all():
                grid = numbers if np.isfinite(numbers).all() else grid
        if getattr(estimator, "argvals", None) is not None and hasattr(estimator, "grid_"):
            grid = estimator.grid_.as_given(estimator.grid_.points)
        channels = _channel_names((), values.shape[2])
        words, sparse = _unless_numbers(words, grid), bool(np.isnan(values).mean() > 0.5)
        return cls(values, X, rows, np.asarray(names), grid, words, channels, sparse)

    @classmethod
    def of_table(
        cls, table: CurveTable, curves: FloatArray, rows: IntArray, prepared: bool = False
    ) -> Self:
        """`curves` that stand for these `rows` of the `table`, as read or else `prepared`."""
        values = np.atleast_3d(curves)
        if table.sparse and not prepared:
            values = np.atleast_3d(table.observed)[rows]
        elif table.observed is not table.values or table.sparse:
            values = np.where(np.isnan(np.atleast_3d(table.observed)[rows]), np.nan, values)
        words = _unless_numbers(table.grid_labels, table.grid)
        channels = _channel_names(table.channels, values.shape[2])
        return cls(
            values, curves, rows, table.names[rows], table.grid, words, channels, table.sparse
        )

    @classmethod
    def of_findings(cls, findings: Findings) -> Self:
        """Every curve as it was analysed, so that a row means the same in both."""
        rows = np.arange(len(findings.table))
        return cls.of_table(findings.table, findings.analysed, rows, bool(findings.preparation))

    def find(self, curve: int | str) -> int:
        """The position in `values` of the curve with this row number or name."""
        matches = self.names.astype(str) == curve if isinstance(curve, str) else self.rows == curve
        if matches.sum() != 1:
            count = "Several curves have" if matches.any() else "No complete curve has"
            hint = "" if isinstance(curve, str) else " Give a name as a string."
            kind = "name" if isinstance(curve, str) else "row number"
            raise ValueError(f"{count} the {kind} {curve!r}.{hint}")
        return int(matches.argmax())

    def chosen(self, channel: int | str | None) -> Sequence[int]:
        """The channels to draw: the one with this number or name, or else all."""
        if channel is None:
            return range(len(self.channels))
        if channel in self.channels:
            return [self.channels.index(channel)]
        if isinstance(channel, str) or not 0 <= channel < len(self.channels):
            known = ", ".join(f"{k} {name}".strip() for k, name in enumerate(self.channels))
            raise ValueError(f"There is no channel {channel!r}. The channels are: {known}.")
        return [channel]

    def channel_panels(self, channel: int | str | None, ax: Target) -> dict[int, Axes]:
        """A titled panel for each channel to draw."""
        chosen = self.chosen(channel)
        found = dict(zip(chosen, panels(ax, len(chosen)), strict=True))
        for index, panel in found.items():
            if self.channels[index]:
                title(panel, self.channels[index])
        return found

    def label_grid(self, ax: Axes) -> None:
        """Run the x axis from the first column to the last, under the grid's own labels."""
        if self.words is not None:
            label_ticks(ax, self.grid, self.words)
        if len(self.grid) > 1:
            margin = 0.01 * (self.grid[-1] - self.grid[0])
            ax.set_xlim(self.grid[0] - margin, self.grid[-1] + margin)

    def place(self, column: int) -> str:
        return f"{self.grid[column]:g}" if self.words is None else str(self.words[column])


def _numbers(words: TextArray) -> FloatArray:
    return np.asarray(pd.to_numeric(words, errors="coerce"), dtype=np.float64)


def _unless_numbers(words: TextArray | None, grid: FloatArray) -> TextArray | None:
    if words is None or np.allclose(_numbers(words), grid, rtol=1e-4, atol=0):
        return None
    return words


def _channel_names(names: tuple[str, ...], count: int) -> tuple[str, ...]:
    if len(names) == count:
        return names
    return ("",) if count == 1 else tuple(f"channel {index}" for index in range(count))
