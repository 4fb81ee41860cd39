"""Fit on all the blocks, then give each block the rows that a table in memory would get."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.detector import MAX_REFERENCE
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import as_curves
from fdkit.blocks.running import Runner, running
from fdkit.io.blocks import Block, Reader, Source
from fdkit.io.layouts.gaps import filled_note
from fdkit.io.options import Options
from fdkit.io.read import naming_errors, on_grid_of
from fdkit.io.table import CurveTable
from fdkit.progress import Progress
from fdkit.results.digest import Digest
from fdkit.results.rows import Rows, clustering_rows, detection_rows
from fdkit.workflow.clustering import ClusterJob, by_size, describe
from fdkit.workflow.detection import DetectionJob, blank_detection, method_input, record
from fdkit.workflow.fitting import FittedDetector
from fdkit.workflow.preparation import FittedPreparation, Preparation, typical_curve
from fdkit.workflow.spec import EstimatorSpec, rows_of


@dataclass(frozen=True)
class CurveBlocks:
    """Curves, one a row, that are read a block at a time."""

    source: Source
    runner: Runner

    def _prepared(
        self, preparation: Preparation, method: EstimatorSpec | None = None
    ) -> tuple[FittedPreparation, Any, FloatArray]:
        """The fitted steps; the complete curves after them, as a Dask array; and their grid."""
        reader, blocks = self.source.reader, self.source.blocks
        counts = list(self.runner.map(reader.count, blocks, "Checking"))
        X, steps = self.source.array(counts), FittedPreparation()

        def array(curves: Callable[[CurveTable], FloatArray], shape: tuple[int, ...]) -> Any:
            read = delayed(partial(_read, reader, curves), pure=False, traverse=False)
            sized = [pair for pair in zip(blocks, counts, strict=True) if pair[1]]
            return da.concatenate([da.from_delayed(read(b), (n, *shape), float) for b, n in sized])

        if preparation.steps:
            steps = FittedPreparation(typical=typical_curve(X))
            whole = array(steps.whole_curves, X.shape[1:])
            steps, X = preparation.fit_array(whole, reader.head.grid, steps)
        if method is not None and method.allows_nan:
            X = array(partial(_readings, steps, method), X.shape[1:])
        return steps, X, steps.apply(reader.head)[0].grid

    def detect(self, job: DetectionJob, reference: CurveTable | None) -> Iterator[Rows]:
        setup, reader = job.setup, self.source.reader
        if reference is None:
            steps, X, grid = self._prepared(job.preparation, setup.spec)
            with self.runner.progress.stage("Fitting"):
                fitted = setup.fit_blocks(X, grid)
        else:
            with naming_errors(reader.head.source):
                on_grid_of(reference, reader.head)
            steps = job.preparation.fit(reference)
            known, X = steps.apply(reference)
            X = method_input(setup.spec, known, X)[known.judged]
            fitted = setup.fit_reference(X, known.grid, reference.source)
        task = partial(_detect_block, reader, steps, setup.spec, fitted, reference)
        return self.runner.map(task, self.source.blocks, "Judging")

    def cluster(self, job: ClusterJob) -> tuple[Iterator[Rows], str]:
        """Also a sentence on the choice of k, which is made on a sample."""
        name, k, clarity = job.spec.name, job.k, ""
        if not issubclass(job.spec.type, CurveEstimator):
            raise ValueError(f"{name} needs all the curves in memory, so cannot work in blocks.")
        steps, X, grid = self._prepared(job.preparation)
        with self.runner.progress.stage("Fitting"):
            if job.chooses:
                curves = as_curves(X)
                choice = job.choose(curves.as_given(curves.sample(MAX_REFERENCE, 0)), grid)
                k, clarity = choice.best_k, str(choice)
            estimator, labels = job.fit(X, grid, k)
        if not hasattr(estimator, "cluster_centers_") or not hasattr(estimator, "predict"):
            raise ValueError(f"To work in blocks, {name} needs cluster_centers_ and predict.")
        for attribute in ("labels_", "membership_"):  # a row for every curve, which no worker needs
            vars(estimator).pop(attribute, None)
        order = by_size(labels)
        task = partial(_cluster_block, self.source.reader, steps, job.spec, estimator, order)
        return self.runner.map(task, self.source.blocks, "Labelling"), clarity

    def notes(self, digest: Digest) -> list[str]:
        layout = self.source.reader.layout
        filled = filled_note(digest.filled_values, digest.filled_curves)
        return [*(layout.notes if layout else ()), *filled]


@contextmanager
def opened(
    path: Path, options: Options, scheduler: str | None, progress: Progress
) -> Iterator[CurveBlocks]:
    source = Source.open(path, options)
    with running(scheduler, progress) as runner:
        yield CurveBlocks(source, runner)


def _read(reader: Reader, curves: Callable[[CurveTable], FloatArray], block: Block) -> FloatArray:
    return curves(reader.table(block))


def _readings(steps: FittedPreparation, method: EstimatorSpec, table: CurveTable) -> FloatArray:
    return rows_of(method_input(method, *steps.apply(table)), np.flatnonzero(table.judged))


def _detect_block(
    reader: Reader,
    steps: FittedPreparation,
    spec: EstimatorSpec,
    fitted: FittedDetector,
    like: CurveTable | None,
    block: Block,
) -> Rows:
    table = reader.table(block)
    table, analysed = steps.apply(table if like is None else on_grid_of(like, table))
    found, rows = blank_detection(table, analysed, spec.name), np.flatnonzero(table.judged)
    if fitted.held_out is not None or hasattr(fitted.detector, "p_values"):
        found = replace(found, p_value=np.full(len(table), np.nan))
    if len(rows):
        X = rows_of(method_input(spec, table, analysed), rows)
        found = record(found, "", rows, X, fitted.detector, fitted.score(X))
    return detection_rows([found])


def _cluster_block(
    reader: Reader,
    steps: FittedPreparation,
    spec: EstimatorSpec,
    estimator: Any,
    order: IntArray,
    block: Block,
) -> Rows:
    table, analysed = steps.apply(reader.table(block))
    X = rows_of(analysed, np.flatnonzero(table.judged))
    labels = estimator.predict(X) if len(X) else order[:0]
    return clustering_rows(describe(table, analysed, spec, estimator, labels, order))
