"""Spectral clustering of several nearest-neighbour graphs over the same curves."""

import numpy as np
from scipy.linalg import eigh
from sklearn.preprocessing import normalize

from fd_cluster.kmeans.lloyd import kmeans_labels
from fd_core.arrays import FloatArray, IntArray, Singles

_BANDWIDTH_RANK = 5
# This share of each curve's edges goes to all curves alike, so that a graph is never disconnected.
_TELEPORT = 0.01
_SPARE_VECTORS = 8
_LEAST_CUT = 2e-4


def nearest(squares: FloatArray, count: int) -> tuple[IntArray, FloatArray]:
    """The columns of each row's `count` least entries, and those entries, ascending."""
    columns = squares.argpartition(count - 1, axis=1)[:, :count]
    least = np.take_along_axis(squares, columns, axis=1)
    order = least.argsort(axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(least, order, axis=1)


def neighbour_graph(squares: FloatArray, n_neighbors: int) -> Singles:
    """Symmetric edge weights that fall with a neighbour's rank and with its relative distance."""
    n = len(squares)
    columns, near = nearest(squares, min(n_neighbors + 1, n))
    columns, near = columns[:, 1:], near[:, 1:]  # the first is the curve itself
    bandwidth = near[:, : min(_BANDWIDTH_RANK, max(1, n // 6))][:, -1:]
    edges = np.exp(-near / np.maximum(bandwidth, 1e-100)) / (2 + np.arange(near.shape[1]))
    graph = np.zeros((n, n), np.float32)
    np.put_along_axis(graph, columns, edges / edges.sum(axis=1, keepdims=True), axis=1)
    # Subnormal numbers would slow the eigensolver down.
    graph[graph < 1e-12] = 0
    return np.asarray((graph + graph.T + 2 * _TELEPORT / n) / 2)


def _normalised(graph: Singles) -> Singles:
    scale = graph.sum(axis=1) ** -0.5
    return np.asarray(graph * scale * scale[:, None])


def graph_weight(graph: Singles, n_clusters: int) -> float:
    """High if the graph has `n_clusters` parts that are cheap to cut apart and dear to cut further.

    The normalised Laplacian's least eigenvalues bound the cost of these cuts.
    """
    n = len(graph)
    top = (n - n_clusters - 1, n - 1)
    cuts = 1 - eigh(_normalised(graph), eigvals_only=True, subset_by_index=top)[::-1]
    between = max(cuts[1:n_clusters].mean() - _TELEPORT / (1 + _TELEPORT), 0)
    return float(cuts[n_clusters] / (between + _LEAST_CUT) ** 2)


def spectral_labels(graph: Singles, n_clusters: int, rng: np.random.Generator) -> IntArray:
    """k-means on the directions of the curves in a diffusion map.

    The diffusion runs until eigenvector number `n_clusters` has half its weight, so that later
    ones still count where the spectrum has no gap.
    """
    n = len(graph)
    top = (max(0, n - n_clusters - _SPARE_VECTORS), n - 1)
    values, vectors = eigh(_normalised(graph), subset_by_index=top)
    # A shift keeps the order of the eigenvalues, and makes those of a tiny graph positive.
    values = ((1 + values.astype(np.float64)) / 2).clip(1e-6, 1 - 1e-6)
    embedding = vectors * values ** (np.log(0.5) / np.log(values[-n_clusters]))
    return kmeans_labels(normalize(embedding), n_clusters, rng)


def vote(squares: FloatArray, labels: IntArray, n_neighbors: int) -> FloatArray:
    """Each row's share for each cluster: its neighbours vote by their inverse squared distance."""
    columns, near = nearest(squares, min(n_neighbors, squares.shape[1]))
    near += 1e-300
    votes = near[:, :1] / near / (2 + np.arange(near.shape[1]))
    shares = np.zeros((len(squares), labels.max() + 1))
    np.add.at(shares, (np.arange(len(squares))[:, None], labels[columns]), votes)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
