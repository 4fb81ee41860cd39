"""Do the curves lie along one path, as those with a peak that slides do?

A straight line across a bend finds a density dip and a gap where the path itself has none.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn.neighbors import kneighbors_graph

from fd_core.arrays import FloatArray, IntArray

_NEIGHBOURS = 8
_PROBES = 16
_MISFIT = 0.04  # of the squared distances, that a position on the path may leave unexplained


def path_positions(components: FloatArray) -> FloatArray | None:
    """A column of each curve's position, if one bent path describes them and they all join up.

    Distances are taken from neighbour to neighbour, as in Isomap.
    """
    if len(components) <= 2 * _NEIGHBOURS:
        return None
    graph = kneighbors_graph(components, _NEIGHBOURS, mode="distance")
    probes = np.arange(0, len(components), len(components) // _PROBES)
    walked = dijkstra(graph, directed=False, indices=probes)
    if np.isinf(walked).any():
        return None
    from_start = dijkstra(graph, directed=False, indices=walked[0].argmax())
    positions = (from_start - dijkstra(graph, directed=False, indices=from_start.argmax())) / 2
    misfit = _misfit(walked, positions, probes)
    straight = np.linalg.norm(components[probes, None] - components, axis=2)
    if misfit >= min(_MISFIT, _misfit(straight, components[:, 0], probes)):
        return None
    return np.asarray(positions - positions.mean())[:, None]


def _misfit(distances: FloatArray, positions: FloatArray, probes: IntArray) -> float:
    left = distances - np.abs(positions[probes, None] - positions)
    return float(np.square(left).sum() / np.square(distances).sum())
