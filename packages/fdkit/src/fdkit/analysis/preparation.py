"""Smoothing and derivatives before a method sees the curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.analysis.recipe import Recipe, rows_of
from fdkit.reading.table import CurveTable


@dataclass(frozen=True)
class Preparation:
    """A derivative is taken from the smoothed curve, so it includes `smooth`."""

    smooth: bool = False
    derivative: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.derivative:
            named = {1: "first derivative", 2: "second derivative", 3: "third derivative"}
            return named.get(self.derivative, f"derivative of order {self.derivative}")
        return "smoothed" if self.smooth else ""

    def transformer(self, grid: FloatArray) -> Any:
        """An unfitted transformer for one channel, or None."""
        if not str(self):
            if self.settings:
                raise ValueError("--set smooth.NAME needs --smooth or --derivative.")
            return None
        name = "derivative" if self.derivative else "bspline"
        recipe = Recipe.of(name, "transformer", self.settings)
        return recipe.make(argvals=grid, **({"order": self.derivative} if self.derivative else {}))

    def apply(self, *tables: CurveTable) -> list[FloatArray]:
        """The curves of each table, NaN if incomplete, all treated as suits the first table."""
        transformer = self.transformer(tables[0].grid)
        if transformer is None and all(table.judged.all() for table in tables):
            return [table.values for table in tables]
        results = [table.values.copy() for table in tables]
        for table, result in zip(tables, results, strict=True):
            result[~table.judged] = np.nan
        if transformer is None:
            return results
        for channel in range(np.atleast_3d(results[0]).shape[2]):
            for table, result in zip(tables, results, strict=True):
                rows, curves = np.flatnonzero(table.judged), np.atleast_3d(result)[:, :, channel]
                if table is tables[0]:
                    transformer.fit(rows_of(curves, rows))
                if len(rows):
                    curves[rows] = transformer.transform(rows_of(curves, rows))
        return results


def require_curves(table: CurveTable) -> None:
    if not table.judged.any():
        raise ValueError(
            f"{table.source}: no curve is complete enough to use (the first: {table.problems[0]}). "
            f"Raise --max-missing{', or pass a longer --step' if table.period else ''}."
        )
