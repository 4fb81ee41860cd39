"""The best of several k-means runs on a pool of curves."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fd_cluster.kmeans.coreset import Pool
from fd_cluster.kmeans.seeding import Seeding, fresh_seeds, greedy_seeds
from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels.partition_kernel import Partition
from fd_core.parallel import map_ranges

# With more curves a cluster than this, one curve barely moves a centre and transfers gain nothing.
_FEW_CURVES = 64
_RESEEDED = 3
# Finding the span of this many long curves costs about what a centre does in one start.
_SPAN_PAYS = 12
_SPAN_WORK = 1e10  # it is one call to LAPACK, which Ctrl-C must wait for
_SECONDS_A_TURN = 0.2


@dataclass(frozen=True)
class Stop:
    """Stop after `max_iter` iterations, or when no centre moves farther than `shift`."""

    max_iter: int
    shift: float


def lloyd_steps(partition: Partition, stop: Stop) -> Iterator[None]:
    """Run Lloyd's iterations, yielding after each."""
    for _ in range(stop.max_iter):
        shift = partition.step()
        yield
        if shift <= stop.shift:
            return


class Start:
    """One run, which advances a turn at a time."""

    centres: FloatArray
    labels: IntArray
    mass: FloatArray
    inertia: float

    def __init__(self, pool: Pool, seeding: Seeding, stop: Stop) -> None:
        self.n_iter = 0
        self._work = self._run(pool, seeding, stop)

    def take_turn(self) -> bool:
        """Work for a moment, so that Ctrl-C never waits long for a thread. True if work is left."""
        end = time.monotonic() + _SECONDS_A_TURN
        return any(time.monotonic() > end for _ in self._work)

    def _run(self, pool: Pool, seeding: Seeding, stop: Stop) -> Iterator[None]:
        partition = yield from seeding
        centres = partition.centres
        for _ in lloyd_steps(partition, stop):
            self.n_iter += 1
            yield
        if len(pool.order) <= _FEW_CURVES * len(centres):
            while self.n_iter < stop.max_iter and partition.transfer(pool.order):
                self.n_iter += 1
                yield
        self.centres, self.labels, self.mass = centres, partition.labels, partition.mass
        self.inertia = partition.inertia()


def _best(starts: list[Start], cost: float) -> Start:
    while any(map_ranges(lambda one: starts[one.start].take_turn(), len(starts), cost, step=1)):
        pass
    least = min(start.inertia for start in starts)
    return next(start for start in starts if start.inertia <= least * (1 + 1e-9))


def best_start(
    pool: Pool, n_clusters: int, n_init: int, stop: Stop, rng: np.random.Generator
) -> Start:
    """The finished start of least inertia.

    Among few curves, a local optimum has most of its centres right. So there half as many runs
    again take the best start and seed only some of its centres anew.
    """
    n_points, n_values = len(pool.order), pool.points.shape[1]
    most = min(n_values / 2, _SPAN_PAYS * n_clusters * n_init, (_SPAN_WORK / n_values) ** 0.5)
    if n_points < most:
        best = best_start(pool.in_own_span(), n_clusters, n_init, stop, rng)
        best.centres = pool.means(best.labels, n_clusters)
        return best
    cost = pool.points.size * n_clusters
    best = _best(
        [Start(pool, fresh_seeds(pool, n_clusters, rng), stop) for _ in range(n_init)], cost
    )
    if n_init == 1 or n_clusters < 2 * _RESEEDED or len(pool.order) > _FEW_CURVES * n_clusters:
        return best
    shuffled = rng.permutation(best.centres)
    kept = (np.roll(shuffled, turn * _RESEEDED, 0)[_RESEEDED:] for turn in range(n_init // 2))
    mended = [Start(pool, greedy_seeds(pool, n_clusters, rng, own), stop) for own in kept]
    return _best([best, *mended], cost)
