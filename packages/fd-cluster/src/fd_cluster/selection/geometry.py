"""A sample of curves under one distance, and the scores of its partitions."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fd_core.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Geometry:
    """Distances, with the coordinates that best reproduce them (classical scaling).

    Attributes
    ----------
    distances : ndarray of shape (n, n)
    components : ndarray of shape (n, n_components)
        For a Euclidean distance, the scores on the leading principal components.
    long_tail : bool
        Whether a few curves hold so much variance that they alone would pass the gap test.
    """

    distances: FloatArray
    components: FloatArray
    long_tail: bool

    @classmethod
    def of(cls, distances: FloatArray, n_components: int) -> Self:
        n = len(distances)
        distances = distances / (distances.max() or 1)
        products = distances**2 / -2
        products -= products.mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        left, values, right = randomized_svd(
            products, min(n_components, n - 1), n_iter=4, random_state=0
        )
        # A distance that is not Euclidean also has negative eigenvalues, which give no coordinate.
        kept = (np.einsum("ij,ji->j", left, right) > 0) & (values > 1e-13 * values[0])
        kept[0] = True
        # The kurtosis of the distances from the mean is near 1 for groups of like size, and at most
        # 3 for a Gaussian. A small sample shows less of its tail, so the limit grows with the size.
        squares, limit = products.diagonal(), np.clip(n**0.5 / 4, 1.5, 4)
        long_tail = bool(np.mean(squares**2) > limit * squares.mean() ** 2)
        return cls(distances, (left * np.sqrt(values))[:, kept], long_tail)

    def silhouette(self, labels: IntArray) -> float:
        """Rousseeuw's mean silhouette of labels from 0 up; NaN for one cluster."""
        members = labels[:, None] == np.arange(labels.max() + 1)
        if members.shape[1] == 1:
            return math.nan
        sizes, totals = members.sum(axis=0), self.distances @ members
        own = totals[members] / np.maximum(sizes[labels] - 1, 1)
        other = np.where(members, np.inf, totals / sizes).min(axis=1)
        widths = (other - own) / np.maximum(np.maximum(own, other), 1e-300)
        return float(np.mean(widths * (sizes[labels] > 1)))

    def calinski_harabasz(self, labels: IntArray) -> float:
        """The variance between clusters over that within; infinite if there is none within."""
        members = labels[:, None] == np.arange(labels.max() + 1)
        (n, k), squares = members.shape, self.distances**2
        if k == 1:
            return math.nan
        within = ((squares @ members)[members] / members.sum(axis=0)[labels]).sum()
        between = squares.sum() / n - within
        return float(between * (n - k) / (within * (k - 1))) if within else math.inf
