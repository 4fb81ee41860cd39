"""The first centres of a k-means run.

A seeding takes its random numbers when it is made, so it gives the same result on any thread. It
is called with an event, and returns early, unfinished, once that is set.
"""

import math
from collections.abc import Callable
from threading import Event
from typing import TypeAlias

import numpy as np

from fd_cluster.kmeans.coreset import Coreset
from fd_cluster.space import squares_to
from fd_core.arrays import FloatArray
from fd_core.kernels.partition_kernel import Partition

Seeding: TypeAlias = Callable[[Event], Partition]

_MANY_CURVES = 200  # a cluster
_SKETCH_CURVES = 128  # a cluster
_SKETCH_STEPS = 5


def greedy_seeds(
    coreset: Coreset, n_clusters: int, rng: np.random.Generator, kept: FloatArray | None = None
) -> Seeding:
    """The `kept` centres, and the rest by greedy k-means++."""
    draws = rng.random((n_clusters, 2 + int(math.log(n_clusters))))

    def seed(cancelled: Event) -> Partition:
        centres = np.zeros((n_clusters, coreset.points.shape[1]))
        partition = Partition(coreset.points, coreset.weights, coreset.metric, centres)
        for placed, ascending in enumerate(np.sort(draws)):
            if cancelled.is_set():
                break
            if kept is not None and placed < len(kept):
                partition.place(placed, kept[placed])
            else:
                partition.seed(placed, ascending if placed else draws[0, :1], coreset.order)
        return partition

    return seed


def _ward_merge(partition: Partition, metric: FloatArray, n_clusters: int) -> FloatArray:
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
    return centres[alive]


def fresh_seeds(coreset: Coreset, n_clusters: int, rng: np.random.Generator) -> Seeding:
    """Greedy k-means++; for many curves, twice the centres on a small sample, then merged.

    The spare centres make it rare that one group gets two while two groups share one.
    """
    if n_clusters == 1 or len(coreset.order) <= _MANY_CURVES * n_clusters:
        return greedy_seeds(coreset, n_clusters, rng)
    own = np.random.default_rng(rng.integers(2**63))

    def seed(cancelled: Event) -> Partition:
        sketch = coreset.subsample(_SKETCH_CURVES * n_clusters, own)
        partition = greedy_seeds(sketch, 2 * n_clusters, own)(cancelled)
        for _ in range(_SKETCH_STEPS):
            if cancelled.is_set():
                return partition
            partition.step()
        centres = _ward_merge(partition, coreset.metric, n_clusters)
        return Partition(coreset.points, coreset.weights, coreset.metric, centres)

    return seed
