"""Smoothing and derivatives before a method sees the curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.io.table import CurveTable
from fdkit.workflow.spec import Recipe, rows_of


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

    def fitted(self, X: Any, grid: FloatArray) -> Any:
        """The transformer that suits the complete curves `X`, or None if there is nothing to do."""
        if not str(self):
            if self.settings:
                raise ValueError("--set smooth.NAME needs --smooth or --derivative.")
            return None
        recipe = Recipe.of(
            "derivative" if self.derivative else "bspline", "transformer", self.settings
        )
        return recipe.make(argvals=grid, order=self.derivative).fit(X)

    def suiting(self, table: CurveTable) -> Any:
        """The same for the complete curves of a table, of which there must be some."""
        require_curves(table)
        return self.fitted(rows_of(table.values, np.flatnonzero(table.judged)), table.grid)


def prepared(table: CurveTable, transformer: Any) -> FloatArray:
    """The curves as a method is to see them; all NaN if incomplete."""
    rows = np.flatnonzero(table.judged)
    X = rows_of(table.values, rows)
    if transformer is not None and len(rows):
        X = transformer.transform(X)
    if len(rows) == len(table):
        return X
    result = np.full_like(table.values, np.nan)
    result[rows] = X
    return result


def require_curves(table: CurveTable) -> None:
    if not table.judged.any():
        step = ", or pass a longer --step" if table.period else ""
        raise ValueError(
            f"{table.source}: no curve is complete enough to use (the first: {table.problems[0]}). "
            f"Raise --max-missing or --max-gap{step}."
        )
