"""Group the curves of a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from fd_cluster import cluster_optim
from fd_core.arrays import FloatArray, IntArray
from fd_core.data.grid import Grid
from fdkit.findings import Clustering
from fdkit.io.table import CurveTable
from fdkit.wording import counted
from fdkit.workflow.preparation import Preparation, prepared
from fdkit.workflow.spec import Recipe, rows_of


def fitted(
    recipe: Recipe, X: Any, grid: FloatArray, k: int | None, **choosing: Any
) -> tuple[Any, Any, Any]:
    """The estimator, its labels, and what `cluster_optim` said if it had to choose."""
    if not recipe.takes("n_clusters"):
        if k is not None:
            raise ValueError(f"{recipe.name} has no parameter n_clusters for -k to set.")
    elif k is None and "n_clusters" not in recipe.settings:
        template = recipe.make(argvals=grid, n_clusters=2)
        choice = cluster_optim(X, method=template, argvals=grid, **choosing)
        return choice.estimator, choice.estimator.labels_, choice
    elif k is not None and k > len(X):
        raise ValueError(f"-k {k} is more than the {counted(len(X), 'complete curve')}.")
    estimator = recipe.make(argvals=grid, n_clusters=k)
    return estimator, estimator.fit_predict(X), None


def by_size(labels: IntArray) -> IntArray:
    """The labels in use, the largest cluster's first; of equals, the one that appears first."""
    used, first, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    return used[np.lexsort((first, -sizes))]


def renumbered(labels: IntArray, order: IntArray) -> IntArray:
    """Each label's place in `order`, from 1; 0 for noise."""
    numbers = np.zeros(order.max(initial=0) + 2, dtype=np.intp)
    numbers[order] = np.arange(1, len(order) + 1)
    return numbers[np.maximum(labels, -1)]


def point_weights(X: FloatArray, points: FloatArray) -> FloatArray:
    """What each value counts in a distance. Channels have their own units, so their own scales."""
    grid = Grid.of(points, X.shape[1])
    scales = np.ones(1) if X.ndim == 2 else X.var(axis=0).mean(axis=0) * X.shape[2]
    return (grid.as_given(grid.weights)[:, None] / np.where(scales > 0, scales, 1)).ravel()


def cluster(
    table: CurveTable, recipe: Recipe, preparation: Preparation, k: int | None, **choosing: Any
) -> Clustering:
    """`choosing` goes to `cluster_optim`, if `k` is None."""
    analysed = prepared(table, preparation.suiting(table))
    X = rows_of(analysed, np.flatnonzero(table.judged))
    estimator, labels, choice = fitted(recipe, recipe.shaped(X), table.grid, k, **choosing)
    labels = np.asarray(labels, dtype=np.intp)
    weights = point_weights(X, table.grid)
    found = described(table, analysed, recipe, estimator, labels, by_size(labels), weights)
    clarity = "" if choice is None else str(choice)
    return replace(found, preparation=str(preparation), choice=choice, clarity=clarity)


def described(
    table: CurveTable,
    analysed: FloatArray,
    recipe: Recipe,
    estimator: Any,
    labels: IntArray,
    order: IntArray,
    weights: FloatArray,
) -> Clustering:
    """The findings, from the estimator's `labels` of the complete curves."""
    rows = np.flatnonzero(table.judged)
    X = rows_of(analysed, rows)
    numbers, distance = np.zeros(len(table), dtype=np.intp), np.full(len(table), np.nan)
    numbers[rows] = renumbered(labels, order)
    own = getattr(estimator, "cluster_centers_", None)
    centres = np.empty((len(order), *X.shape[1:]))
    for centre, label in zip(centres, order, strict=True):
        members = X[labels == label]
        centre[:] = members.mean(axis=0) if own is None else np.reshape(own[label], centre.shape)
        squares = np.square(members - centre).reshape(len(members), len(weights))
        distance[rows[labels == label]] = np.sqrt(squares @ weights)
    membership = None
    if hasattr(estimator, "predict_proba"):
        membership = np.full((len(table), len(order)), np.nan)
        if len(rows):
            membership[rows] = estimator.predict_proba(recipe.shaped(X))[:, order]
    return Clustering(
        table=table,
        analysed=analysed,
        problems=table.problems,
        method=recipe.name,
        notes=table.notes,
        cluster=numbers,
        centres=centres,
        distance=distance,
        membership=membership,
        estimator=estimator,
    )
