"""Groups of normal curves that lie far from each other."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.auto import constants as c


def separate_patterns(points: FloatArray) -> IntArray:
    """A label for each row of `points`: 0 for the largest pattern, 1 for the next, and so on.

    Ward's tree is split from the top for as long as the two sides are far apart for their radii.

    Examples
    --------
    >>> separate_patterns(np.array([[29.0], [0], [1], [30], [2], [31], [1]]))
    array([1, 0, 0, 1, 0, 1, 0])
    """
    from scipy.cluster.hierarchy import linkage, to_tree  # slow to import, and seldom needed

    groups, pending = [], [to_tree(linkage(points, "ward"))] if len(points) > 1 else []
    while pending:
        node = pending.pop()
        if not node.is_leaf():
            sides = [points[side.pre_order()] for side in (node.left, node.right)]
            # A few points understate their radius, and leave gaps by chance.
            radii = sum(np.linalg.norm(s.std(axis=0)) * (1 + 1 / len(s)) for s in sides)
            gap = np.linalg.norm(sides[0].mean(axis=0) - sides[1].mean(axis=0))
            if min(map(len, sides)) >= c.LEAST_GROUP and gap > c.SEPARATION * radii:
                pending += node.left, node.right
                continue
        groups.append(node.pre_order())
    labels = np.zeros(len(points), np.intp)
    for label, rows in enumerate(sorted(groups, key=len, reverse=True)):
        labels[rows] = label
    return labels
