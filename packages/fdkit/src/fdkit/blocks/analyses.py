"""Fit on all the blocks, then give each block the rows that a table in memory would get."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.detector import MAX_REFERENCE
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import as_curves
from fdkit.blocks.running import Runner
from fdkit.io.blocks import Block, Reader, Source
from fdkit.io.read import blaming, on_grid_of
from fdkit.io.table import CurveTable
from fdkit.progress import stage
from fdkit.workflow import clustering
from fdkit.workflow.adapter import Frozen, Judge
from fdkit.workflow.detection import explained
from fdkit.workflow.preparation import Preparation, prepared
from fdkit.workflow.rows import Rows, clustering_rows, detection_rows
from fdkit.workflow.spec import Recipe, rows_of


def _curves(source: Source, preparation: Preparation, runner: Runner) -> tuple[Any, Any]:
    """The complete curves, prepared, as a Dask array; and the transformer that prepares them."""
    X = source.array(list(runner.map(source.reader.count, source.blocks, "Checking")))
    transformer = preparation.fitted(X, source.reader.head.grid)
    return X if transformer is None else transformer.transform(X), transformer


def detect(
    source: Source,
    judge: Judge,
    preparation: Preparation,
    reference: CurveTable | None,
    runner: Runner,
) -> Iterator[Rows]:
    if reference is None:
        X, transformer = _curves(source, preparation, runner)
        with stage(runner.bars, "Fitting"):
            frozen = judge.frozen_on(X)
    else:
        with blaming(source.reader.head.source):
            on_grid_of(reference, source.reader.head)
        transformer = preparation.suiting(reference)
        known = prepared(reference, transformer)[reference.judged]
        frozen = judge.frozen_clean(known, reference.source)
    task = partial(_detect_block, source.reader, transformer, frozen, reference)
    return runner.map(task, source.blocks, "Judging")


def _detect_block(
    reader: Reader, transformer: Any, frozen: Frozen, like: CurveTable | None, block: Block
) -> Rows:
    table = reader.table(block) if like is None else on_grid_of(like, reader.table(block))
    analysed, rows = prepared(table, transformer), np.flatnonzero(table.judged)
    verdicts = {"": (rows, frozen(rows_of(analysed, rows)))} if len(rows) else {}
    return detection_rows(
        explained(table, analysed, frozen.recipe.name, verdicts, like is not None)
    )


def cluster(
    source: Source,
    recipe: Recipe,
    preparation: Preparation,
    k: int | None,
    runner: Runner,
    **choosing: Any,
) -> tuple[Iterator[Rows], str]:
    """Also a sentence on the choice of k, which is made on a sample."""
    if not issubclass(recipe.type, CurveEstimator):
        raise ValueError(f"{recipe.name} needs all the curves in memory, so cannot work in blocks.")
    X, transformer = _curves(source, preparation, runner)
    grid, clarity = source.reader.head.grid, ""
    with stage(runner.bars, "Fitting"):
        curves = as_curves(X)
        sample = curves.as_given(curves.sample(MAX_REFERENCE, 0))
        if k is None and "n_clusters" not in recipe.settings:
            choice = clustering.fitted(recipe, sample, grid, None, **choosing)[2]
            k, clarity = choice.best_k, str(choice)
        estimator, labels, _ = clustering.fitted(recipe, X, grid, k)
        order = clustering.by_size(np.asarray(labels))
    if not hasattr(estimator, "cluster_centers_") or not hasattr(estimator, "predict"):
        raise ValueError(f"To work in blocks, {recipe.name} needs cluster_centers_ and predict.")
    for name in ("labels_", "membership_"):  # a row for every curve, which no worker needs
        vars(estimator).pop(name, None)
    weights = clustering.point_weights(sample, grid)
    task = partial(_cluster_block, source.reader, transformer, recipe, estimator, order, weights)
    return runner.map(task, source.blocks, "Labelling"), clarity


def _cluster_block(
    reader: Reader,
    transformer: Any,
    recipe: Recipe,
    estimator: Any,
    order: IntArray,
    weights: FloatArray,
    block: Block,
) -> Rows:
    table = reader.table(block)
    analysed = prepared(table, transformer)
    X = rows_of(analysed, np.flatnonzero(table.judged))
    labels = estimator.predict(X) if len(X) else order[:0]
    found = clustering.described(table, analysed, recipe, estimator, labels, order, weights)
    return clustering_rows(found)
