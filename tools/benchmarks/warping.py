"""DTW, k-Shape and elastic registration beside dtaidistance, tslearn, aeon and fdars.

Clusterers get one start, from the same eight curves (aeon adds a random partition of its own).
A peer runs in a child process, once a small call has compiled it. If it is stopped, the ratio is a
lower bound. Objectives are computed by one function for both sides, and lower is better.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import zscore

from benchmarks.timing import laps, spell
from fd_cluster import DTWKMeans, KShape, pairwise_dtw
from fd_cluster.shape.dtw import band_radius
from fd_cluster.shape.sbd import SBD, unit_shapes
from fd_core.arrays import FloatArray
from fd_core.preprocessing import ElasticRegistration
from fd_core.preprocessing.registration.srvf import to_srvf

K, WINDOW = 8, 0.1
SMALL, LARGE = (400, 128), (5_000, 256)
# A peer may take this many seconds, or long enough to show that the goal is met.
PATIENCE = {SMALL: 40.0, LARGE: 15.0}

Side = Callable[[FloatArray], FloatArray]


def curves(n: int, p: int, n_shapes: int) -> FloatArray:
    """Random smooth shapes, each curve warped, made noisy and z-normalised."""
    rng, t = np.random.default_rng(0), np.linspace(0, 1, p)
    bends = rng.uniform(-0.05, 0.05, (n, 2)) @ np.sin(np.pi * np.outer([1, 2], t))
    weights = rng.normal(size=(n_shapes, 10))[rng.integers(n_shapes, size=n)]
    X = sum(weights[:, [j]] * np.sin(np.pi * (j + 1) * (t + bends)) for j in range(10))
    return zscore(X + rng.normal(0, 0.1, (n, p)), axis=1)


def dtaidistance_matrix(X: FloatArray, window: float) -> FloatArray:
    from dtaidistance import dtw

    width = band_radius(window, X.shape[1]) + 1
    return dtw.distance_matrix_fast(X, window=width, parallel=True)


def our_dtw_kmeans(X: FloatArray, max_iter: int) -> FloatArray:
    return DTWKMeans(K, window=WINDOW, init=X[:K], max_iter=max_iter).fit(X).cluster_centers_


def tslearn_dtw_kmeans(X: FloatArray, max_iter: int) -> FloatArray:
    from tslearn.clustering import TimeSeriesKMeans

    band = {
        "global_constraint": "sakoe_chiba",
        "sakoe_chiba_radius": band_radius(WINDOW, X.shape[1]),
    }
    model = TimeSeriesKMeans(
        K, metric="dtw", metric_params=band, init=X[:K, :, None], max_iter=max_iter
    )
    return model.fit(X).cluster_centers_[..., 0]


def our_kshape(X: FloatArray) -> FloatArray:
    return KShape(K, init=X[:K]).fit(X).cluster_centers_


def tslearn_kshape(X: FloatArray) -> FloatArray:
    from tslearn.clustering import KShape

    return KShape(K, init=X[:K, :, None]).fit(X).cluster_centers_[..., 0]


def aeon_kshape(X: FloatArray) -> FloatArray:
    from aeon.clustering import KShape

    return KShape(K, init=X[:K, None], n_jobs=-1, random_state=0).fit(X).cluster_centres_[:, 0]


def our_elastic(X: FloatArray) -> FloatArray:
    return ElasticRegistration(smooth=False).fit_transform(X)


def fdars_elastic(X: FloatArray) -> FloatArray:
    from fdars.alignment import karcher_mean

    return karcher_mean(X, np.linspace(0, 1, X.shape[1]))["aligned_data"]


def total(X: FloatArray, distances: FloatArray) -> float:
    return float(distances.sum())


def dtw_inertia(X: FloatArray, centres: FloatArray) -> float:
    return float(np.square(pairwise_dtw(X, centres, window=WINDOW).min(axis=1)).sum())


def sbd_inertia(X: FloatArray, centres: FloatArray) -> float:
    distances = SBD(unit_shapes(X[:, None])).matrix(unit_shapes(centres[:, None]))
    return float(distances.min(axis=1).sum())


def srvf_variance(X: FloatArray, aligned: FloatArray) -> float:
    return float(to_srvf(aligned[:, None]).var(axis=0).sum())


@dataclass(frozen=True)
class Contest:
    work: str
    ours: Side
    peer: str
    theirs: Side
    goal: float
    objective: Callable[[FloatArray, FloatArray], float]
    sizes: Sequence[tuple[int, int]] = (SMALL, LARGE)
    n_shapes: int = K


def pairwise(window: float, *sizes: tuple[int, int]) -> Contest:
    ours, theirs = (partial(f, window=window) for f in (pairwise_dtw, dtaidistance_matrix))
    return Contest(f"pairwise DTW, window {window}", ours, "dtaidistance", theirs, 4, total, sizes)


def dtw_kmeans(max_iter: int, size: tuple[int, int]) -> Contest:
    ours, theirs = (partial(f, max_iter=max_iter) for f in (our_dtw_kmeans, tslearn_dtw_kmeans))
    work = f"`dtw-kmeans`, up to {max_iter} iterations"
    return Contest(work, ours, "tslearn", theirs, 20, dtw_inertia, [size])


CONTESTS = [
    pairwise(1, SMALL),
    pairwise(WINDOW, SMALL, LARGE),
    dtw_kmeans(50, SMALL),
    dtw_kmeans(2, LARGE),
    Contest("`kshape`", our_kshape, "tslearn", tslearn_kshape, 20, sbd_inertia),
    Contest("`kshape`", our_kshape, "aeon", aeon_kshape, 3, sbd_inertia),
    Contest("`elastic`", our_elastic, "fdars", fdars_elastic, 5, srvf_variance, n_shapes=1),
]


def timed(side: Side, X: FloatArray) -> tuple[float, FloatArray]:
    """The best time of the calls that fit in a second, and the result."""
    last = {}
    with warnings.catch_warnings(action="ignore"):
        return min(laps(lambda: last.update(result=side(X)), 1.0, 1.0)), last["result"]


def run(contest: Contest, sizes: Sequence[tuple[int, int]]) -> None:
    with multiprocessing.get_context("spawn").Pool(1) as child:
        child.apply(timed, (contest.theirs, curves(3 * K, 16, contest.n_shapes)))
        for size in sizes:
            X = curves(*size, contest.n_shapes)
            ours, result = timed(contest.ours, X)
            remark = f"objective {contest.objective(X, result):.6g}"
            limit, bound = max(PATIENCE[size], 1.25 * contest.goal * ours), ""
            try:
                theirs, result = child.apply_async(timed, (contest.theirs, X)).get(limit + 1)
                remark += f"; the peer's {contest.objective(X, result):.6g}"
            except multiprocessing.TimeoutError:
                theirs, bound = limit, "over "
            goal = f"{contest.goal}×{' MISSED' * (theirs / ours < contest.goal)}"
            peer, ratio = f"{contest.peer} {bound}{spell(theirs)}", f"{bound}{theirs / ours:,.1f}×"
            cells = [contest.work, label(size), spell(ours), peer, ratio, goal, remark]
            print("|", " | ".join(cells), "|", flush=True)
            if bound:  # the child is still busy
                return


def label(size: tuple[int, int]) -> str:
    return f"{size[0]:,} × {size[1]}"


def main(words: Sequence[str]) -> None:
    print("| Work | Size | fdkit | Peer | Ratio | Goal | |\n|---|---|--:|---|--:|--:|---|")
    for contest in CONTESTS:
        names = {size: f"{contest.work} {contest.peer} {label(size)}" for size in contest.sizes}
        if sizes := [size for size, name in names.items() if all(word in name for word in words)]:
            run(contest, sizes)
    print()
