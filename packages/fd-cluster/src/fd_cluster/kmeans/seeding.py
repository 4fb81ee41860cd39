"""Where a k-means run begins.

A seeding is a generator that yields between its steps and returns the seeded partition. It takes
its random numbers when it is made, so it may run on any thread.
"""

import math
from collections.abc import Generator
from typing import TypeAlias

import numpy as np

from fd_cluster.kmeans.coreset import Pool
from fd_cluster.space import squares_to
from fd_core.arrays import FloatArray
from fd_core.kernels.partition_kernel import Partition

Seeding: TypeAlias = Generator[None, None, Partition]

_MANY_CURVES = 200  # a cluster
_SKETCH_CURVES = 128  # a cluster
_SKETCH_STEPS = 5


def greedy_seeds(
    pool: Pool, n_clusters: int, rng: np.random.Generator, kept: FloatArray | None = None
) -> Seeding:
    """The `kept` centres, and the rest by greedy k-means++."""
    draws = rng.random((n_clusters, 2 + int(math.log(n_clusters))))

    def seed() -> Seeding:
        centres = np.empty((n_clusters, pool.points.shape[1]))
        partition = Partition(pool.points, pool.weights, pool.metric, centres)
        for placed, ascending in enumerate(np.sort(draws)):
            if kept is not None and placed < len(kept):
                partition.place(placed, kept[placed])
            else:
                partition.seed(placed, ascending if placed else draws[0, :1], pool.order)
            yield
        return partition

    return seed()


def _merged(
    partition: Partition, metric: FloatArray, n_clusters: int
) -> Generator[None, None, FloatArray]:
    """The centres left by joining, each time, the two clusters that lose least (Ward's rule)."""
    centres, mass = partition.centres, partition.mass + 1e-12 * partition.mass.sum()
    alive = np.ones(len(centres), bool)
    losses = squares_to(centres, metric, centres) / (1 / mass + 1 / mass[:, None])
    np.fill_diagonal(losses, np.inf)
    for _ in range(len(centres) - n_clusters):
        a, b = divmod(int(losses.argmin()), len(centres))
        joint = mass[a] + mass[b]
        # Lance and Williams's update; the infinite entries stay so.
        row = (mass[a] + mass) * losses[a] + (mass[b] + mass) * losses[b] - mass * losses[a, b]
        losses[a] = losses[:, a] = row / (joint + mass)
        losses[b] = losses[:, b] = np.inf
        centres[a] += mass[b] / joint * (centres[b] - centres[a])
        mass[a], alive[b] = joint, False
        yield
    return centres[alive]


def fresh_seeds(pool: Pool, n_clusters: int, rng: np.random.Generator) -> Seeding:
    """Greedy k-means++; for many curves, twice the centres on a small sample, then merged.

    The spare centres make it rare that one group gets two while two groups share one.
    """
    if n_clusters == 1 or len(pool.order) <= _MANY_CURVES * n_clusters:
        return greedy_seeds(pool, n_clusters, rng)
    own = np.random.default_rng(rng.integers(2**63))

    def seed() -> Seeding:
        sketch = pool.thinned(_SKETCH_CURVES * n_clusters, own)
        partition = yield from greedy_seeds(sketch, 2 * n_clusters, own)
        for _ in range(_SKETCH_STEPS):
            partition.step()
            yield
        centres = yield from _merged(partition, pool.metric, n_clusters)
        return Partition(pool.points, pool.weights, pool.metric, centres)

    return seed()
