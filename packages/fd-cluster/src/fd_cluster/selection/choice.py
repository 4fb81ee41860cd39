"""Choose the number of clusters."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_cluster.selection.candidates import Candidate, Sample, model_score
from fd_cluster.selection.dip import DIP_NEEDED, density_dips, whitened
from fd_cluster.selection.gap import GAP_NEEDED, largest_gap
from fd_cluster.selection.method import Sweep
from fd_cluster.selection.path import path_positions
from fd_cluster.selection.result import ClusterChoice
from fd_core.arrays import FloatArray, Seed
from fd_core.data.parameters import check_choice, check_count, generator

_GAP_DOUBT, _DIP_DOUBT = 1.0, 0.5
_OF_THE_MODEL = ("bic", "icl")
# The lead over the runner-up that a clear choice needs; Calinski–Harabasz's is relative.
_CLEAR_LEAD = {"silhouette": 0.02, "calinski_harabasz": 0.05, "bic": 6.0, "icl": 6.0}
_FAIRLY_STABLE, _STABLE = 0.8, 0.95
# What a finer partition needs: a dip between all its clusters, and a share of the silhouette.
_FINER_DIP, _FINER_SILHOUETTE = 2.5, 0.5
_WELL_SEPARATED = 0.5  # a silhouette


@dataclass(frozen=True)
class _Evidence:
    """The ks whose clusters are more than slices of one group, and the tests that tell."""

    ks: list[int]
    gap: float | None
    dips: dict[int, float]


def _unbroken_path(
    components: FloatArray, candidates: dict[int, Candidate], rng: np.random.Generator
) -> _Evidence | None:
    """The evidence for one group, if the curves lie along a path on which both tests fail."""
    if (path := path_positions(components)) is None:
        return None
    dips = {k: float(density_dips(path, c.labels).max(initial=0)) for k, c in candidates.items()}
    if max(dips.values()) >= DIP_NEEDED:
        return None
    gap = largest_gap(path, list(candidates), rng)
    return _Evidence([], gap, dips) if gap < GAP_NEEDED else None


def _test_for_clusters(
    candidates: dict[int, Candidate], likely: list[int], rng: np.random.Generator
) -> _Evidence:
    """`likely` are the ks that a mixture prefers to one Gaussian."""
    if not candidates:
        return _Evidence([], None, {})
    best = max(candidates.values(), key=lambda found: np.nan_to_num(found.scores["silhouette"]))
    if unbroken := _unbroken_path(best.components, candidates, rng):
        return unbroken
    dips = {k: float(found.dips.max(initial=0)) for k, found in candidates.items()}
    for k in likely:
        # A mixture's groups may be long and thin, and lie side by side.
        points, labels = candidates[k].components, candidates[k].labels
        dips[k] = density_dips(whitened(points, labels), labels).max(initial=dips[k])
    deep = [k for k in dips if dips[k] >= DIP_NEEDED]
    if best.long_tail:
        return _Evidence(deep, None, dips)
    if deep:
        return _Evidence(list(candidates), None, {k: max(dips.values()) for k in dips})
    gap = largest_gap(best.components, list(candidates), rng)
    return _Evidence(list(candidates) if gap >= GAP_NEEDED else [], gap, {})


def _ranked(criterion: str, scores: dict[int, float]) -> list[int]:
    sign = 1 if criterion in _OF_THE_MODEL else -1
    return sorted((k for k in scores if not math.isnan(scores[k])), key=lambda k: sign * scores[k])


def _finest_stable(order: list[int], candidates: dict[int, Candidate], sample: Sample) -> int:
    """The best k that resampling reproduces, or a finer one whose clusters also lie apart.

    Scores favour the coarsest split of groups that have subgroups.
    """

    def reaches(k: int, needed: float) -> bool:
        return sample.stability(k, candidates[k].labels, needed) >= needed

    chosen = next((k for k in order if reaches(k, _FAIRLY_STABLE)), order[0])
    silhouette = candidates[chosen].scores["silhouette"]
    dip_needed = DIP_NEEDED if silhouette >= _WELL_SEPARATED else _FINER_DIP
    for k in sorted(order):
        finer = candidates[k]
        if (
            k > chosen
            and len(finer.dips) > len(candidates[chosen].dips)
            and finer.dips.min() >= dip_needed
            and finer.scores["silhouette"] >= _FINER_SILHOUETTE * silhouette
            and reaches(k, _STABLE)
        ):
            chosen = k
    return chosen


def _leads(criterion: str, best: float, second: float) -> bool:
    lead = second - best if criterion in _OF_THE_MODEL else best - second
    return lead >= _CLEAR_LEAD[criterion] * (second if criterion == "calinski_harabasz" else 1)


def _stands_alone(k: int, candidates: dict[int, Candidate]) -> bool:
    """Whether all its clusters lie apart, and no other k shows more groups that do."""

    def deep(found: Candidate) -> int:
        return int(np.count_nonzero(found.dips >= DIP_NEEDED))

    return deep(candidates[k]) == k - 1 >= max(map(deep, candidates.values()))


def _checked_range(k_range: Iterable[int]) -> list[int]:
    if not isinstance(k_range, Iterable) or not (ks := list(k_range)):
        raise ValueError(f"k_range must list numbers, such as range(2, 9); got {k_range!r}.")
    return sorted({check_count("Each k in k_range", k) for k in ks})


def _checked_criterion(criterion: str | None, clusterer: Any) -> str:
    if criterion is None:
        return "bic" if hasattr(clusterer, "bic") else "silhouette"
    check_choice("criterion", criterion, _CLEAR_LEAD)
    if criterion in _OF_THE_MODEL and not hasattr(clusterer, criterion):
        raise ValueError(f'`criterion="{criterion}"` needs a mixture: pass `method="gmm"`.')
    return criterion


def cluster_optim(
    X: ArrayLike,
    k_range: Iterable[int] = range(2, 9),
    *,
    method: Any = "kmeans",
    criterion: str | None = None,
    argvals: ArrayLike | None = None,
    random_state: Seed = 0,
    **params: Any,
) -> ClusterChoice:
    """Fit each number of clusters and choose one; or choose 1, if the curves show no clusters.

    Every k is fitted on all curves, and judged in the method's own distance (`curve_distances`).
    The judging uses at most 2,000 curves, so the cost is linear in their number.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves.
    k_range : iterable of int
        The numbers to try besides 1. Those that the curves are too few for are left out.
    method : str or estimator
        A clusterer with an `n_clusters` (or `n_components`) parameter, its registered name, or a
        pipeline that ends in one.
    criterion : {"silhouette", "calinski_harabasz", "bic", "icl"} or None
        A name takes the k with the best score. None scores by BIC if the method has it, and
        otherwise by the silhouette; it takes the best k that survives resampling, or a finer one
        whose clusters also survive and lie apart.
    argvals : array-like of shape (n_points,) or None
        The grid, for each step that has none of its own; None for an even one.
    random_state : int, Generator, RandomState or None
        Fixed by default, so that the same curves give the same answer.
    **params
        Further parameters of the clusterer or pipeline.

    Returns
    -------
    ClusterChoice
        The number, the fitted estimator and the evidence.

    References
    ----------
    Rousseeuw, P. J. (1987). Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis. Journal of Computational and Applied Mathematics, 20, 53–65.

    Tibshirani, R., Walther, G. and Hastie, T. (2001). Estimating the number of clusters in a data
    set via the gap statistic. Journal of the Royal Statistical Society B, 63(2), 411–423.

    Examples
    --------
    >>> from fd_core.datasets import make_clusters
    >>> cluster_optim(make_clusters(n_clusters=3, random_state=0)[0]).best_k
    3
    >>> cluster_optim(make_clusters(n_clusters=1, random_state=0)[0]).best_k
    1
    """
    rng, wanted = generator(random_state), _checked_range(k_range)
    # A whole number, so that fitting the chosen k again gives the clusters that were scored.
    seed = random_state if isinstance(random_state, int) else int(rng.integers(2**31))
    sweep = Sweep.of(method, X, argvals, seed, params)
    scorer, sample = _checked_criterion(criterion, sweep.clusterer), Sample(sweep, rng)
    ks = [k for k in wanted if 1 < k <= min(sample.n_distinct, len(sample.rows) - 1)]

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the ks that lose
        candidates = dict(sample.candidates(ks, scorer))
        scores, likely = {k: found.scores[scorer] for k, found in candidates.items()}, []
        if scorer in _OF_THE_MODEL:
            scores = {1: model_score(sweep.fit(1, sweep.X)[0], scorer, sweep.X), **scores}
            likely = [k for k in ks if scores[k] < scores[1]]
        evidence = _test_for_clusters(candidates, likely, rng)
        real = evidence.ks
        if scorer in _OF_THE_MODEL and real and not set(real) & set(likely):
            scorer, real = "silhouette", [k for k in real if not math.isnan(scores[k])] or real
            scores = {k: found.scores[scorer] for k, found in candidates.items()}
        ranked = [k for k in _ranked(scorer, scores) if k > 1]
        order = [k for k in ranked if k in real]
        best_k, stability = order[0] if order else 1, None
        if order:
            best_k = best_k if criterion else _finest_stable(order, candidates, sample)
            stability = sample.stability(best_k, candidates[best_k].labels)

    runner_up = next((k for k in order or ranked if k != best_k), None)
    gap, dip = evidence.gap, evidence.dips.get(best_k, max(evidence.dips.values(), default=None))
    if stability is None:
        clear = (gap or 0) <= GAP_NEEDED - _GAP_DOUBT and (dip or 0) <= DIP_NEEDED - _DIP_DOUBT
    else:
        clear = stability >= _STABLE and _stands_alone(best_k, candidates)
        clear &= runner_up is None or _leads(scorer, scores[best_k], scores[runner_up])
    fitted, labels = sweep.fit(best_k, sweep.X)
    estimator = sweep.with_transformers(fitted)
    return ClusterChoice(
        best_k, estimator, labels, scorer, scores, runner_up, gap, dip, stability, bool(clear)
    )
