"""The best of several k-means runs on a coreset."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from fd_cluster.kmeans.coreset import Coreset
from fd_cluster.kmeans.seeding import Seeding, fresh_seeds, greedy_seeds
from fd_core import parallel
from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels.partition_kernel import Partition

# With more curves a cluster than this, one curve barely moves a centre and transfers gain nothing.
_FEW_CURVES = 64
_RESEEDED = 3
# Finding the span of this many long curves costs about what a centre does in one start.
_SPAN_PAYS = 12
_SPAN_WORK = 1e10  # it is one call to LAPACK, which Ctrl-C must wait for
_WORTH_THREADS = 1e6  # values times centres times starts


@dataclass(frozen=True)
class Stop:
    """Stop after `max_iter` iterations, or when no centre moves farther than `shift`."""

    max_iter: int
    shift: float


@dataclass(frozen=True)
class Run:
    """The result of one start."""

    centres: FloatArray
    labels: IntArray
    mass: FloatArray
    inertia: float
    n_iter: int


def lloyd_steps(partition: Partition, stop: Stop, cancelled: Event | None = None) -> int:
    """Run Lloyd's iterations, and return their number."""
    for done in range(stop.max_iter):
        if (cancelled and cancelled.is_set()) or partition.step() <= stop.shift:
            return done + 1
    return stop.max_iter


def _run_all(coreset: Coreset, seedings: list[Seeding], n_clusters: int, stop: Stop) -> list[Run]:
    cancelled = Event()

    def run(seeding: Seeding) -> Run:
        with parallel.inline():
            partition = seeding(cancelled)
        n_iter = lloyd_steps(partition, stop, cancelled)
        if len(coreset.order) <= _FEW_CURVES * n_clusters:
            while n_iter < stop.max_iter and not cancelled.is_set():
                if not partition.transfer(coreset.order):
                    break
                n_iter += 1
        return Run(partition.centres, partition.labels, partition.mass, partition.inertia(), n_iter)

    work = coreset.points.size * n_clusters * len(seedings)
    if work < _WORTH_THREADS or (threads := min(parallel.thread_count(), len(seedings))) == 1:
        return [run(seeding) for seeding in seedings]
    # A start may take long, so Ctrl-C must reach the threads between two of its iterations.
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(run, seeding) for seeding in seedings]
            return list(map(parallel.result_of, futures))
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def _best(runs: list[Run]) -> Run:
    least = min(run.inertia for run in runs)
    return next(run for run in runs if run.inertia <= least * (1 + 1e-9))


def best_start(
    coreset: Coreset, n_clusters: int, n_init: int, stop: Stop, rng: np.random.Generator
) -> Run:
    """The run of least inertia.

    Among few curves, a local optimum has most of its centres right. So there half as many runs
    again take the best one and seed only some of its centres anew.
    """
    n_points, n_values = len(coreset.order), coreset.points.shape[1]
    most = min(n_values / 2, _SPAN_PAYS * n_clusters * n_init, (_SPAN_WORK / n_values) ** 0.5)
    if n_points < most:
        best = best_start(coreset.in_span(), n_clusters, n_init, stop, rng)
        return replace(best, centres=coreset.means(best.labels, n_clusters))
    seedings = [fresh_seeds(coreset, n_clusters, rng) for _ in range(n_init)]
    best = _best(_run_all(coreset, seedings, n_clusters, stop))
    if n_init == 1 or n_clusters < 2 * _RESEEDED or n_points > _FEW_CURVES * n_clusters:
        return best
    shuffled = rng.permutation(best.centres)
    kept = (np.roll(shuffled, turn * _RESEEDED, 0)[_RESEEDED:] for turn in range(n_init // 2))
    seedings = [greedy_seeds(coreset, n_clusters, rng, own) for own in kept]
    return _best([best, *_run_all(coreset, seedings, n_clusters, stop)])
