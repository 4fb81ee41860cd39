"""Choose the number of clusters."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import calinski_harabasz_score, euclidean_distances, silhouette_score
from sklearn.utils.extmath import randomized_svd

from fd_cluster.kmeans.coreset import stratified_draw
from fd_cluster.selection.dip import density_dips, whitened
from fd_cluster.selection.gap import has_long_tail, largest_gap
from fd_cluster.space import Space, as_points
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.curves import as_curves
from fd_core.data.parameters import check_choice, check_count, generator
from fd_core.registry import resolve

_SAMPLE_SIZE = 2000
_GAP_NEEDED, _GAP_DOUBT = 2.0, 1.0
_VALLEY_NEEDED, _VALLEY_DOUBT = 3.7, 0.5
_LEAST_COMPONENTS = 8
_OF_THE_MODEL = ("bic", "icl")
# The lead over the runner-up that makes a choice clear; Calinski–Harabasz's is relative.
_CLEAR_LEAD = {"silhouette": 0.02, "calinski_harabasz": 0.05, "bic": 6.0, "icl": 6.0}


@dataclass(frozen=True)
class ClusterChoice:
    """What `cluster_optim` found. `str` of it says so in a sentence.

    Attributes
    ----------
    best_k : int
        1 if the curves show no clusters.
    estimator : estimator
        Fitted on all curves with `best_k` clusters.
    criterion : str
        The silhouette stands in for BIC or ICL where the curves form clusters, but are too few to
        pay for a second covariance.
    scores : dict
        The score of each k that was tried: lower is better for BIC and ICL, higher for the others.
        NaN where a k could not be scored.
    runner_up : int or None
        The next best k.
    gap : float or None
        By how many standard errors the curves are tighter than one cluster would be; more than one
        cluster needs 2. None if the choice did not rest on it.
    valley : float or None
        By how many standard errors the density falls between clusters. Curves with a long tail, and
        a mixture without a gap, need 3.7. None if the choice did not rest on it.
    clear : bool
        False if the runner-up is close behind, or the gap or the valley is near what is needed.
    """

    best_k: int
    estimator: Any
    criterion: str
    scores: dict[int, float]
    runner_up: int | None
    gap: float | None
    valley: float | None
    clear: bool

    def __str__(self) -> str:
        facts = []
        if self.best_k > 1:
            shown = [k for k in (self.best_k, self.runner_up) if k is not None]
            scores = " against ".join(f"{self.scores[k]:,.2f} for {k}" for k in shown)
            facts.append(f"{self.criterion} {scores}")
        if self.gap is not None:
            facts.append(f"gap {self.gap:.1f}, where clusters need {_GAP_NEEDED:g}")
        if self.valley is not None:
            facts.append(f"valley {self.valley:.1f}, where clusters need {_VALLEY_NEEDED:g}")
        found = "No separate clusters" if self.best_k == 1 else f"{self.best_k} clusters"
        how = "a clear choice" if self.clear else "a close call"
        return f"{found}, {how} ({'; '.join(facts) or 'too few distinct curves to divide'})."


def _sample(space: Space, rng: np.random.Generator) -> tuple[IntArray, FloatArray, int]:
    """Rows in an order that their values decide, as Euclidean points; and how many differ."""
    keys = space.squares_to(space.landmark[None])[:, 0]
    rows = keys.argsort()
    if len(rows) > _SAMPLE_SIZE:
        rows = rows[np.unique(stratified_draw(np.ones(len(rows)), _SAMPLE_SIZE, rng))]
    points = as_points(space.curves.take(rows)) - space.mean
    points *= np.sqrt(space.metric) / (space.spread or 1)
    return rows, points, 1 + int(np.count_nonzero((points[1:] != points[:-1]).any(axis=1)))


def _label_scores(
    criterion: str, points: FloatArray, partitions: dict[int, IntArray]
) -> dict[int, float]:
    of_labels = partial(calinski_harabasz_score, points)
    if criterion == "silhouette":
        of_labels = partial(silhouette_score, euclidean_distances(points), metric="precomputed")

    def score(labels: IntArray) -> float:
        if np.ptp(labels) == 0:
            return math.nan
        # scikit-learn gives its worst score, 1, to clusters that have no spread at all.
        exact = all(not np.ptp(points[labels == j], axis=0).any() for j in np.unique(labels))
        return math.inf if exact and criterion != "silhouette" else float(of_labels(labels))

    return {k: score(labels) for k, labels in partitions.items()}


def _ranked(criterion: str, scores: dict[int, float]) -> list[int]:
    sign = 1 if criterion in _OF_THE_MODEL else -1
    return sorted((k for k in scores if not math.isnan(scores[k])), key=lambda k: sign * scores[k])


def _test_for_clusters(
    points: FloatArray, partitions: dict[int, IntArray], likely: list[int], rng: np.random.Generator
) -> tuple[list[int], float | None, dict[int, float]]:
    """The ks whose clusters are more than slices of one group; and the gap and valleys that tell.

    `likely` are those that a mixture prefers to one Gaussian. They need no gap.
    """
    ks = list(partitions)
    if not ks:
        return [], None, {}
    centred = points - points.mean(axis=0)
    size = min(max(*ks, _LEAST_COMPONENTS), len(points) - 1, points.shape[1])
    axes, lengths, _ = randomized_svd(centred, size, random_state=int(rng.integers(2**31)))
    components = axes * lengths

    # A mixture's groups may be long and thin, and lie side by side.
    valleys = {
        k: density_dips(whitened(components, partitions[k]), partitions[k]).max(initial=0)
        for k in likely
    }
    gap = None
    if max(valleys.values(), default=0) < _VALLEY_NEEDED:
        gap = largest_gap(components, ks, rng)
        if gap >= _GAP_NEEDED and not has_long_tail(centred):
            return ks, gap, {}
        if gap >= _GAP_NEEDED:
            valleys = {k: density_dips(components, partitions[k]).max(initial=0) for k in ks}
    return [k for k in valleys if valleys[k] >= _VALLEY_NEEDED], gap, valleys


def _template(method: Any, optional: dict[str, Any], params: dict[str, Any]) -> Any:
    model = resolve(method)() if isinstance(method, str) else clone(method)
    own = model.get_params()
    if "n_clusters" not in own:
        raise ValueError(
            f"method must be a clusterer with an n_clusters parameter; got {method!r}."
        )
    unset = {name: value for name, value in optional.items() if own.get(name, 0) is None}
    return model.set_params(**unset | params)


def _checked_range(k_range: Iterable[int]) -> list[int]:
    if not isinstance(k_range, Iterable) or not (ks := list(k_range)):
        raise ValueError(f"k_range must list numbers, such as range(2, 9); got {k_range!r}.")
    return sorted({check_count("Each k in k_range", k) for k in ks})


def _leads(criterion: str, best: float, second: float) -> bool:
    unit = second if criterion == "calinski_harabasz" else 1
    return abs(best - second) >= _CLEAR_LEAD[criterion] * unit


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

    Every k is fitted on all curves. Silhouette, Calinski–Harabasz and the tests for clusters use
    at most 2,000 of them, so the cost is linear in their number.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
    k_range : iterable of int
        The numbers to try besides 1. Those that the curves are too few for are left out.
    method : str or estimator
        A clusterer with an `n_clusters` parameter, or its registered name.
    criterion : {"silhouette", "calinski_harabasz", "bic", "icl"} or None
        None is BIC for a method that has it, and otherwise the silhouette.
    argvals : array-like or None
        The grid; None for an even one.
    random_state : int, Generator, RandomState or None
        Fixed by default, so that the same curves give the same answer.
    **params
        Further parameters of the clusterer.

    Returns
    -------
    ClusterChoice

    Examples
    --------
    >>> from fd_core.datasets import make_clusters
    >>> cluster_optim(make_clusters(n_clusters=3, random_state=0)[0]).best_k
    3
    >>> cluster_optim(make_clusters(n_clusters=1, random_state=0)[0]).best_k
    1
    """
    rng = generator(random_state)
    # A whole number, so that fitting the chosen k again gives the clusters that were scored.
    seed = random_state if isinstance(random_state, int) else int(rng.integers(2**31))
    template = _template(method, {"argvals": argvals, "random_state": seed}, params)
    if criterion is None:
        criterion = "bic" if hasattr(template, "bic") else "silhouette"
    of_the_model = check_choice("criterion", criterion, _CLEAR_LEAD) in _OF_THE_MODEL
    if of_the_model and not hasattr(template, criterion):
        raise ValueError(f"criterion={criterion!r} needs a mixture: pass method='gmm'.")
    wanted = _checked_range(k_range)
    grid = template.get_params().get("argvals", argvals)
    rows, points, n_distinct = _sample(Space.of(as_curves(X, grid)), rng)
    ks = [k for k in wanted if 1 < k <= min(n_distinct, len(rows) - 1)]

    def fitted(k: int) -> Any:
        return clone(template).set_params(n_clusters=k).fit(X)

    scores, partitions = {}, {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the ks that lose
        for k in [1] * of_the_model + ks:
            model = fitted(k)
            if k > 1:
                partitions[k] = np.asarray(model.labels_)[rows]
            if of_the_model:
                degenerate = getattr(model, "degenerate_", False)
                scores[k] = math.nan if degenerate else getattr(model, criterion)(X)
    likely = [k for k in _ranked(criterion, scores) if scores[k] < scores[1]]
    real, gap, valleys = _test_for_clusters(points, partitions, likely, rng)
    if of_the_model and real and not set(real) & set(likely):
        criterion, real = "silhouette", [k for k in real if not math.isnan(scores[k])] or real
    if criterion not in _OF_THE_MODEL:
        scores = _label_scores(criterion, points, partitions)

    ranked = _ranked(criterion, scores)
    order = [k for k in ranked if k in real] or [1, *(k for k in ranked if k > 1)]
    best_k, runner_up = order[0], order[1] if len(order) > 1 else None
    valley = valleys.get(best_k, max(valleys.values(), default=None))
    clear = gap is None or abs(gap - _GAP_NEEDED) >= _GAP_DOUBT
    if valley is not None:
        near = abs(valley - _VALLEY_NEEDED) < _VALLEY_DOUBT
        clear = not near and (clear or best_k == 1)
    if best_k > 1 and runner_up is not None:
        clear &= _leads(criterion, scores[best_k], scores[runner_up])
    return ClusterChoice(best_k, fitted(best_k), criterion, scores, runner_up, gap, valley, clear)
