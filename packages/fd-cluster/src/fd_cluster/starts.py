"""The best of several k-means runs on a pool of curves."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fd_cluster.pool import Pool
from fd_cluster.space import squares_to
from fd_core._kernels.partition import Partition
from fd_core.arrays import FloatArray
from fd_core.parallel import map_ranges

# With more curves a cluster than this, one curve barely moves a centre and transfers gain nothing.
_FEW_CURVES = 64
_RESEEDED = 3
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
    """One run, which advances a turn at a time.

    Its seeds are the `kept` centres, then one by greedy k-means++ for each row of `draws`.
    """

    centres: FloatArray
    mass: FloatArray
    inertia: float

    def __init__(self, pool: Pool, kept: FloatArray, draws: FloatArray, stop: Stop) -> None:
        self.n_iter = 0
        self._work = self._run(pool, kept, draws, stop)

    def take_turn(self) -> bool:
        """Work for a moment, so that Ctrl-C never waits long for a thread. True if work is left."""
        end = time.monotonic() + _SECONDS_A_TURN
        return any(time.monotonic() > end for _ in self._work)

    def _run(self, pool: Pool, kept: FloatArray, draws: FloatArray, stop: Stop) -> Iterator[None]:
        centres = np.empty((len(kept) + len(draws), pool.points.shape[1]))
        partition = Partition(pool.points, pool.weights, pool.metric, centres)
        for placed in range(len(centres)):
            if placed < len(kept):
                candidates = kept[placed : placed + 1]
            else:
                quantiles = np.sort(draws[placed - len(kept)]) if placed else draws[0, :1]
                candidates = pool.points[partition.draw(placed, quantiles, pool.order)]
            partition.place(placed, candidates, squares_to(candidates, pool.metric, pool.points))
            yield
        for _ in lloyd_steps(partition, stop):
            self.n_iter += 1
            yield
        if len(pool.order) <= _FEW_CURVES * len(centres):
            while self.n_iter < stop.max_iter and partition.transfer(pool.order):
                self.n_iter += 1
                yield
        self.centres, self.mass, self.inertia = centres, partition.mass, partition.inertia()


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
    trials, cost = 2 + int(math.log(n_clusters)), pool.points.size * n_clusters
    draws = rng.random((n_init, n_clusters, trials))
    best = _best([Start(pool, pool.points[:0], own, stop) for own in draws], cost)
    if n_init == 1 or n_clusters < 2 * _RESEEDED or len(pool.order) > _FEW_CURVES * n_clusters:
        return best
    shuffled = rng.permutation(best.centres)
    mended = [
        Start(pool, np.roll(shuffled, turn * _RESEEDED, 0)[_RESEEDED:], own, stop)
        for turn, own in enumerate(rng.random((n_init // 2, _RESEEDED, trials)))
    ]
    return _best([best, *mended], cost)
