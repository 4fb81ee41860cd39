"""Transformers, smoothing and derivatives, applied before a method sees the curves."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.estimator import CurveEstimator
from fd_core.preprocessing.gaps import interpolated
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import quoted
from fdkit.workflow.spec import EstimatorSpec, owner_key, rows_of

_DERIVATIVES = {1: "first derivative", 2: "second derivative", 3: "third derivative"}


class TooFewCurves(ValueError):
    """A table cannot be judged. In a fleet, `problem` goes to the rows of that series."""

    def __init__(self, message: str, problem: str = "") -> None:
        super().__init__(message)
        self.problem = problem


@dataclass(frozen=True)
class Preparation:
    """The steps that were asked for, in order, and their names for a reader."""

    steps: tuple[EstimatorSpec, ...] = ()
    description: str = ""

    @classmethod
    def of(
        cls, transform: Any, smooth: bool, derivative: int, settings: Mapping[str, dict[str, Any]]
    ) -> Self:
        """`settings` are by owner. Smoothing comes last, and a derivative includes it."""
        several = isinstance(transform, Iterable) and not isinstance(transform, str)
        steps, unused = [], set(settings)
        for method in transform if several else [transform]:
            owner = owner_key(EstimatorSpec.of(method, "transformer").name)
            steps.append(EstimatorSpec.of(method, "transformer", settings.get(owner)))
            unused.discard(owner)
        names = [step.name for step in steps]
        if derivative:
            own = {"order": derivative, **settings.get("smooth", {})}
            steps.append(EstimatorSpec.of("derivative", "transformer", own))
            names.append(_DERIVATIVES.get(derivative, f"derivative of order {derivative}"))
        elif smooth:
            steps.append(EstimatorSpec.of("bspline", "transformer", settings.get("smooth")))
            names.append("smoothed")
        elif "smooth" in unused:
            raise ValueError("A setting smooth.NAME needs `smooth` or `derivative`.")
        for owner in sorted(unused - {"smooth"}):
            raise ValueError(f"`set` names {quoted(owner)}, which is not given as a `transform`.")
        return cls(tuple(steps), ", ".join(names))

    def fit(self, table: CurveTable, method: EstimatorSpec | None = None) -> "FittedPreparation":
        """Fit on a table's usable curves. Sparse ones are completed unless their user takes NaN."""
        require_curves(table)
        user = self.steps[0] if self.steps else method
        completes = table.sparse and not (user and user.allows_nan)
        if not self.steps and not completes:
            return FittedPreparation()
        X, start = rows_of(table.values, np.flatnonzero(table.judged)), FittedPreparation()
        if completes:
            start = FittedPreparation(completion=_sparse_models(X, table.grid))
        elif not table.sparse:
            start = FittedPreparation(typical=typical_curve(X))
        return self.fit_array(start.whole_curves(table), table.grid, start)[0]

    def fit_array(
        self, X: Any, grid: FloatArray, start: "FittedPreparation"
    ) -> tuple["FittedPreparation", Any]:
        """Fit on the curves that `start` made whole, perhaps a Dask array; and transform them."""
        steps, labels = [], None
        for spec in self.steps:
            if not isinstance(X, np.ndarray) and not issubclass(spec.type, CurveEstimator):
                raise ValueError(f"{spec.name} needs all the curves in memory, not in blocks.")
            transformer = spec.make(argvals=grid).fit(spec.shaped(X))
            steps.append((spec, transformer))
            shape, X = X.shape, _transform(spec, transformer, X)
            if X.shape[1] != shape[1]:
                grid = np.arange(1.0, X.shape[1] + 1)
                labels = np.array([f"{spec.name} {at:.0f}" for at in grid], dtype=object)
        return replace(start, steps=tuple(steps), labels=labels), X


@dataclass(frozen=True, eq=False)
class FittedPreparation:
    """Fitted steps. `labels` name the new points, if a step's output is not on the old grid.

    Gaps are closed first: along the `typical` curve, or by a `completion` model for each channel.
    """

    steps: tuple[tuple[EstimatorSpec, Any], ...] = ()
    labels: TextArray | None = None
    typical: FloatArray | None = None
    completion: tuple[Any, ...] = ()

    def whole_curves(self, table: CurveTable) -> FloatArray:
        rows = np.flatnonzero(table.judged)
        X = rows_of(table.values, rows)
        if self.completion:
            channels = np.moveaxis(np.atleast_3d(X), 2, 0)
            parts = [_completed(*pair) for pair in zip(self.completion, channels, strict=True)]
            return np.stack(parts, axis=2).reshape(X.shape)
        if self.typical is None or not table.filled.any():
            return X
        # A straight line across a peak would bend the smoothed curve beside the gap too.
        readings = table.observed[rows]
        residual = interpolated(table.grid, np.moveaxis(readings - self.typical, 1, -1))
        return np.where(np.isnan(readings), np.moveaxis(residual, -1, 1) + self.typical, X)

    def apply(self, table: CurveTable) -> tuple[CurveTable, FloatArray]:
        """The table on the output's grid, and its prepared curves: all NaN if incomplete."""
        rows = np.flatnonzero(table.judged)
        shape = table.values.shape[1:] if self.labels is None else self.labels.shape
        X = self.whole_curves(table) if len(rows) else np.empty((0, *shape))
        for spec, transformer in self.steps if len(rows) else ():
            X = _transform(spec, transformer, X)
        if len(rows) < len(table):
            X, known = np.full((len(table), *shape), np.nan), X
            X[rows] = known
        if self.completion:
            note = "Each sparse curve was analysed as sparse-fpca reconstructs it."
            table = replace(table, notes=(*table.notes, note))
        if self.labels is None:
            return table, X
        grid = np.arange(1, len(self.labels) + 1, dtype=np.float64)
        table = replace(table, channels=(), step=None, sparse=False, covariates=None)
        return replace(table, values=X, observed=X, grid=grid, grid_labels=self.labels), X


def typical_curve(X: Any) -> FloatArray:
    """The median of the first curves, which is the same for an array in memory and in blocks."""
    return np.asarray(np.median(np.asarray(X[:1024]), axis=0))


def _transform(spec: EstimatorSpec, transformer: Any, X: Any) -> Any:
    result = transformer.transform(spec.shaped(X))
    if isinstance(X, np.ndarray):
        result = np.asarray(result, dtype=np.float64)
    return result.reshape(X.shape) if result.ndim != X.ndim and result.size == X.size else result


def _sparse_models(X: FloatArray, grid: FloatArray) -> tuple[Any, ...]:
    spec = EstimatorSpec.of("sparse-fpca", "transformer")
    channels = np.moveaxis(np.atleast_3d(X), 2, 0)
    return tuple(spec.make(argvals=grid).fit(own[_with_readings(own)]) for own in channels)


def _completed(model: Any, X: FloatArray) -> FloatArray:
    curves, rows = np.tile(model.mean_, (len(X), 1)), _with_readings(X)
    if len(rows):
        curves[rows] = model.reconstruct(X[rows])[0]
    return curves


def _with_readings(X: FloatArray) -> IntArray:
    return np.flatnonzero(~np.isnan(X).all(axis=1))


def readings_only(table: CurveTable, analysed: FloatArray) -> FloatArray:
    """The prepared curves with NaN wherever the table has no reading."""
    if table.observed is table.values and not table.sparse:
        return analysed
    return np.where(np.isnan(table.observed), np.nan, analysed)


def require_curves(table: CurveTable, problem: str = "no complete curve") -> None:
    if not table.judged.any():
        step = ", or pass a longer `step`" if table.period else ""
        raise TooFewCurves(
            f"{table.source}: no curve is complete enough to use (the first: {table.problems[0]}). "
            f"Raise `max_missing` or `max_gap`{step}.",
            problem,
        )
