"""Group the curves of a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fd_cluster import centre_distances, cluster_optim
from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Clustering
from fdkit.io.table import CurveTable
from fdkit.wording import counted
from fdkit.workflow.calendars import cluster_names
from fdkit.workflow.preparation import Preparation
from fdkit.workflow.spec import EstimatorSpec, rows_of


@dataclass(frozen=True)
class ClusterJob:
    """All that the user asked of a clustering. Without `k`, up to `max_k` clusters are tried."""

    spec: EstimatorSpec
    preparation: Preparation
    k: int | None
    max_k: int
    criterion: str | None

    def __post_init__(self) -> None:
        if self.k is not None and self._count is None:
            raise ValueError(f"{self.spec.name} has no parameter n_clusters for `k` to set.")
        if self.k is not None and self._count in self.spec.settings:
            raise ValueError(f"`k` and the setting {self._count} say the same thing: pass one.")
        if self.max_k < 2:
            raise ValueError(f"`max_k` must be at least 2; got {self.max_k}.")

    @property
    def _count(self) -> str | None:
        """The parameter for the number of clusters; in a pipeline, that of its last step."""
        steps = self.spec.settings.get("steps")
        known = steps[-1][1].get_params() if steps else self.spec.parameters
        return next((name for name in ("n_clusters", "n_components") if name in known), None)

    @property
    def chooses(self) -> bool:
        return self.k is None and self._count is not None and self._count not in self.spec.settings

    def choose(self, X: FloatArray, grid: FloatArray) -> Any:
        template = self.spec.make(argvals=grid, n_clusters=2)
        counts = range(2, self.max_k + 1)
        return cluster_optim(X, counts, method=template, argvals=grid, criterion=self.criterion)

    def fit(self, X: Any, grid: FloatArray, k: int | None) -> tuple[Any, IntArray]:
        if k is not None and k > len(X):
            raise ValueError(f"`k={k}` is more than the {counted(len(X), 'complete curve')}.")
        count = {} if k is None else {str(self._count): k}
        estimator = self.spec.make(argvals=grid, **count)
        if hasattr(estimator, "steps"):
            estimator[-1].set_params(**count)
        return estimator, np.asarray(estimator.fit_predict(X), dtype=np.intp)


def by_size(labels: IntArray) -> IntArray:
    """The labels in use, the largest cluster's first; of equals, the one that appears first."""
    used, first, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    return np.asarray(used[np.lexsort((first, -sizes))])


def renumber(labels: IntArray, order: IntArray) -> IntArray:
    """Each label's place in `order`, from 1; 0 for noise."""
    numbers = np.zeros(order.max(initial=0) + 2, dtype=np.intp)
    numbers[order] = np.arange(1, len(order) + 1)
    return np.asarray(numbers[np.maximum(labels, -1)])


def cluster(table: CurveTable, job: ClusterJob) -> Clustering:
    table, analysed = job.preparation.fit(table).apply(table)
    X, choice = job.spec.shaped(rows_of(analysed, np.flatnonzero(table.judged))), None
    if job.chooses:
        choice = job.choose(X, table.grid)
        estimator, labels = choice.estimator, choice.labels
    else:
        estimator, labels = job.fit(X, table.grid, job.k)
    found = describe(table, analysed, job.spec, estimator, labels, by_size(labels))
    return replace(
        found,
        preparation=job.preparation.description,
        choice=choice,
        clarity="" if choice is None else str(choice),
        names=cluster_names(found),
    )


def describe(
    table: CurveTable,
    analysed: FloatArray,
    spec: EstimatorSpec,
    estimator: Any,
    labels: IntArray,
    order: IntArray,
) -> Clustering:
    """The findings, from the estimator's `labels` of the complete curves."""
    rows = np.flatnonzero(table.judged)
    X = rows_of(analysed, rows)
    numbers, distance = np.zeros(len(table), dtype=np.intp), np.full(len(table), np.nan)
    numbers[rows] = renumber(labels, order)
    own = getattr(estimator, "cluster_centers_", None)
    centres = np.empty((len(order), *X.shape[1:]))
    for centre, label in zip(centres, order, strict=True):
        mean = X[labels == label].mean(axis=0) if own is None else own[label]
        centre[:] = np.reshape(mean, centre.shape)
    membership = None
    if hasattr(estimator, "predict_proba"):
        membership = np.full((len(table), len(order)), np.nan)
    if len(rows):
        distance[rows] = centre_distances(estimator, spec.shaped(X), labels)
        if membership is not None:
            membership[rows] = estimator.predict_proba(spec.shaped(X))[:, order]
    return Clustering(
        table=table,
        analysed=analysed,
        problems=table.problems,
        method=spec.name,
        notes=table.notes,
        cluster=numbers,
        centres=centres,
        distance=distance,
        membership=membership,
        estimator=estimator,
    )


def by_shape(table: CurveTable) -> CurveTable:
    """A fleet with each series divided by its mean absolute value, so that size does not count."""
    if table.series is None:
        return table
    names, owner = np.unique(table.series.astype(str), return_inverse=True)
    if len(names) < 2:
        return table
    rows = np.flatnonzero(table.judged)
    sums = np.zeros((len(names), *table.values.shape[2:]))
    np.add.at(sums, owner[rows], np.abs(table.values[rows]).mean(axis=1))
    counts = np.bincount(owner[rows], minlength=len(names)).clip(1)
    scale = np.where(sums > 0, (sums.T / counts).T, 1.0)[owner][:, None]
    note = "Each series was divided by its own mean, so that shapes are compared and not sizes."
    return replace(
        table,
        values=table.values / scale,
        observed=table.observed / scale,
        notes=(*table.notes, note),
    )
