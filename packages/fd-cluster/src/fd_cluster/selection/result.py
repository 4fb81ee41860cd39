"""The result of choosing the number of clusters."""

from dataclasses import dataclass, field
from typing import Any

from fd_cluster.selection.dip import DIP_NEEDED
from fd_cluster.selection.gap import GAP_NEEDED
from fd_core.arrays import IntArray


@dataclass(frozen=True)
class ClusterChoice:
    """What `cluster_optim` found. `str` of it says so in a sentence.

    Attributes
    ----------
    best_k : int
        1 if the curves show no clusters.
    estimator : estimator
        The clusterer or pipeline, fitted on all curves with `best_k` clusters.
    labels : ndarray of shape (n_obs,)
        Its labels of those curves.
    criterion : str
        The silhouette stands in for BIC or ICL where the curves form clusters, but are too few to
        pay for a second covariance.
    scores : dict
        The score of each k that was tried: lower is better for BIC and ICL, higher for the others.
        NaN where a k could not be scored.
    runner_up : int or None
        The best-scoring other k.
    gap : float or None
        By how many standard errors the curves are tighter than one cluster would be; more than one
        cluster needs 2. None if the choice did not rest on it.
    valley : float or None
        The deepest density dip between clusters, in standard errors; 3.7 shows that there are
        clusters. None if the choice did not rest on it.
    stability : float or None
        The mean adjusted Rand index between `labels` and six fits on random 70% of the curves.
        None for one cluster.
    clear : bool
        Whether the clusters survive resampling, all lie apart, and have no close rival; for one
        cluster, whether the gap and the dip are well short of what clusters need.

    Examples
    --------
    >>> from fd_cluster import cluster_optim
    >>> from fd_core.datasets import make_clusters
    >>> choice = cluster_optim(make_clusters(n_clusters=3, random_state=0)[0])
    >>> choice.best_k, choice.stability, choice.clear
    (3, 1.0, True)
    """

    best_k: int
    estimator: Any
    labels: IntArray = field(repr=False, compare=False)
    criterion: str
    scores: dict[int, float]
    runner_up: int | None
    gap: float | None
    valley: float | None
    stability: float | None
    clear: bool

    def __str__(self) -> str:
        facts = []
        if self.best_k > 1:
            shown = [k for k in (self.best_k, self.runner_up) if k is not None]
            scores = " against ".join(f"{self.scores[k]:,.2f} for {k}" for k in shown)
            facts.append(f"{self.criterion} {scores}")
        if self.stability is not None:
            facts.append(f"agreement {self.stability:.2f} with fits on resampled curves")
        if self.gap is not None:
            facts.append(f"gap {self.gap:.1f}, where clusters need {GAP_NEEDED:g}")
        if self.valley is not None:
            facts.append(f"density dip {self.valley:.1f}, where clusters need {DIP_NEEDED:g}")
        found = "No separate clusters" if self.best_k == 1 else f"{self.best_k} clusters"
        how = "a clear choice" if self.clear else "a close call"
        return f"{found}, {how} ({'; '.join(facts) or 'too few distinct curves to divide'})."
