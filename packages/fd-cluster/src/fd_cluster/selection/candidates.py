"""Fit each number of clusters, and measure the result in the method's own distance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from fd_cluster.distances import curve_distances
from fd_cluster.kmeans.coreset import ordered_sample
from fd_cluster.selection.dip import density_dips, whitened
from fd_cluster.selection.geometry import Geometry
from fd_cluster.selection.method import Sweep
from fd_cluster.space import Space
from fd_core.arrays import FloatArray, IntArray
from fd_core.data.curves import as_curves

_SAMPLE_SIZE = 2000
_LEAST_COMPONENTS = 8
_RESAMPLES, _RESAMPLED_SHARE = 6, 0.7
_PROBES = 4
# A method whose labels the nearest mean curve reproduces less often goes by some other distance.
_EXPLAINED = 0.85


@dataclass(frozen=True)
class Candidate:
    """One number of clusters, measured on the sample.

    Attributes
    ----------
    labels : ndarray
        Of the sample.
    scores : dict
        By criterion.
    dips : ndarray
        The density dips between its clusters, descending. Stray curves have none.
    components, long_tail
        As in `Geometry`.
    """

    labels: IntArray
    scores: dict[str, float]
    dips: FloatArray
    components: FloatArray
    long_tail: bool


class Sample:
    """At most 2,000 of the curves, in an order that their values decide."""

    def __init__(self, sweep: Sweep, rng: np.random.Generator) -> None:
        curves = as_curves(sweep.X, sweep.argvals)
        self.rows = ordered_sample(Space.of(curves), _SAMPLE_SIZE, rng)
        block = curves.take(self.rows)
        self.n_distinct = 1 + int((block[1:] != block[:-1]).any(axis=(1, 2)).sum())
        self.X = curves.as_given(block)
        self._sweep, self._seed = sweep, int(rng.integers(2**31))
        self._agreements: dict[int, list[float]] = {}

    def candidates(self, ks: Sequence[int], criterion: str) -> Iterator[tuple[int, Candidate]]:
        """Fit each k on all the curves."""
        geometry, known = None, None
        for k in ks:
            model, labels = self._sweep.fit(k, self._sweep.X)
            labels = np.unique(labels[self.rows], return_inverse=True)[1]
            # Most methods have one distance for every k, which a few pairs suffice to show.
            probe = curve_distances(model, self.X[:: 1 + len(self.X) // _PROBES])
            if geometry is None or known is None or not np.array_equal(probe, known):
                distances, known = curve_distances(model, self.X), probe
                geometry = Geometry.of(distances, max(*ks, _LEAST_COMPONENTS))
            yield k, self._measured(model, labels, geometry, criterion)

    def _measured(
        self, model: Any, labels: IntArray, geometry: Geometry, criterion: str
    ) -> Candidate:
        if not _states_its_distance(model) and not _by_nearest_mean(geometry.components, labels):
            points = whitened(geometry.components, labels)
            geometry = Geometry.of(cdist(points, points), points.shape[1])
        scores = {"silhouette": geometry.silhouette(labels)}
        dips = density_dips(geometry.components, labels)
        if criterion == "calinski_harabasz":
            scores[criterion] = geometry.calinski_harabasz(labels)
        elif criterion != "silhouette":
            scores[criterion] = model_score(model, criterion, self._sweep.X)
        return Candidate(labels, scores, dips[dips > 0], geometry.components, geometry.long_tail)

    def stability(self, k: int, labels: IntArray, needed: float = -math.inf) -> float:
        """How well fits on random parts of the sample agree with `labels`, on average.

        Once the mean can no longer reach `needed`, that of the fits so far is returned.
        """
        found = self._agreements.setdefault(k, [])
        while len(found) < _RESAMPLES and sum(found) + _RESAMPLES - len(found) >= (
            needed * _RESAMPLES
        ):
            seed = self._seed + len(found)
            size = max(k, math.ceil(_RESAMPLED_SHARE * len(labels)))
            rows = np.sort(np.random.default_rng(seed).choice(len(labels), size, replace=False))
            try:
                again = self._sweep.fit(k, self.X[rows], seed)[1]
            except ValueError:  # too few curves for the method, or too few that differ
                found.append(0.0)
            else:
                found.append(float(adjusted_rand_score(labels[rows], again)))
        return float(np.mean(found))


def model_score(model: Any, criterion: str, X: Any) -> float:
    """A mixture's BIC or ICL; NaN if a component has too few curves for a covariance."""
    return math.nan if getattr(model, "degenerate_", False) else float(getattr(model, criterion)(X))


def _states_its_distance(model: Any) -> bool:
    return hasattr(model, "pairwise_distances") or hasattr(model, "metric")


def _by_nearest_mean(points: FloatArray, labels: IntArray) -> bool:
    means = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    return bool(np.mean(cdist(points, means).argmin(axis=1) == labels) >= _EXPLAINED)
