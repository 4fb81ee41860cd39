"""Does the density fall between clusters? Slices of one group have no density dip between them.

Along any line, one group's density is nowhere lower than it is on both sides, however skewed the
group or long its tail.
"""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import rel_entr
from sklearn.metrics import pairwise_distances_argmin

from fd_core.arrays import FloatArray, IntArray

# In simulation, one group without a gap passes this depth about once in a hundred tries or less.
DIP_NEEDED = 3.7
_STEPS = 16  # bins from one cluster's middle to the other's
_PEAK_WIDTHS, _DIP_WIDTHS = (1, 2, 4, 8), (4, 8, 11, 14)


def density_dips(points: FloatArray, labels: IntArray) -> FloatArray:
    """In standard errors, the dips on the shallowest paths that join all clusters, descending.

    There is one fewer than there are labels. A cluster of a few stray points joins the nearest
    larger one, and its dip is 0.
    """
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups = np.flatnonzero(sizes > np.clip(len(labels) // 20, 4, 9))
    dips = np.zeros(len(sizes) - 1)
    if len(groups) < 2:
        return dips
    centres = np.array([points[labels == group].mean(axis=0) for group in groups])
    if (stray := ~np.isin(labels, groups)).any():
        labels[stray] = groups[pairwise_distances_argmin(points[stray], centres)]
    products = [points[labels == group] @ centres.T for group in groups]
    pairs = list(combinations(range(len(groups)), 2))
    counts = [
        _histogram(*(products[g][:, b] - products[g][:, a] for g in (a, b))) for a, b in pairs
    ]
    depths = np.zeros((len(groups), len(groups)))
    depths[tuple(np.transpose(pairs))] = 1 + _depth(np.array(counts))  # 0 would mean no edge
    dips[: len(groups) - 1] = np.sort(minimum_spanning_tree(depths).data)[::-1] - 1
    return dips


def whitened(components: FloatArray, labels: IntArray) -> FloatArray:
    """In units of the scatter within clusters, where a line between centres parts them best."""
    n, size = components.shape
    labels = np.unique(labels, return_inverse=True)[1]
    centres = np.array([components[labels == j].mean(axis=0) for j in range(labels.max() + 1)])
    residuals, totals = components - centres[labels], (components**2).sum(axis=0)
    # Without the ridge, some direction would part any few points.
    scatter = residuals.T @ residuals + np.diag(totals * size / n + 1e-12 * totals[0])
    return np.asarray(np.linalg.solve(np.linalg.cholesky(scatter), components.T).T)


def _histogram(first: FloatArray, second: FloatArray) -> IntArray:
    """Of two clusters' places on a line, from well before one's median to well past the other's."""
    start, end = (np.sort(places)[len(places) // 2] for places in (first, second))
    bins = np.rint((np.concatenate([first, second]) - start) * (_STEPS / (end - start or np.inf)))
    inside = bins[(bins >= -_STEPS) & (bins <= 2 * _STEPS)].astype(np.intp)
    return np.bincount(inside + _STEPS, minlength=3 * _STEPS + 1)


def _depth(counts: IntArray) -> FloatArray:
    """Of each histogram: how far a stretch between the medians lies below peaks on both sides."""
    before = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))[:, None]
    spans = [(at, at + w) for w in _DIP_WIDTHS for at in range(_STEPS + 1, 2 * _STEPS - w + 1)]
    starts, ends = np.transpose(spans)
    low = before[..., ends] - before[..., starts]
    left = right = np.zeros(low.shape)
    for width in _PEAK_WIDTHS:
        windows = before[..., width:] - before[..., :-width]
        upto = np.maximum.accumulate(windows, axis=-1)[..., starts - width]
        onward = np.maximum.accumulate(windows[..., ::-1], axis=-1)[..., ::-1][..., ends]
        share = width / (width + ends - starts)
        left = np.maximum(left, _excess(upto, low, share))
        right = np.maximum(right, _excess(onward, low, share))
    return np.asarray(np.minimum(left, right).max(axis=(1, 2)))


def _excess(high: IntArray, low: IntArray, share: FloatArray) -> FloatArray:
    """The root of the binomial deviance, where `high` is more than its `share` of both counts."""
    total = high + low
    deviance = 2 * (rel_entr(high, share * total) + rel_entr(low, (1 - share) * total))
    return np.asarray(np.sqrt(deviance.clip(0)) * (high > share * total))
