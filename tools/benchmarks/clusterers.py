"""Clusterers and the smoother beside scikit-learn, fdars and aeon."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, starmap
from typing import Any

import numpy as np
from aeon.clustering import KASBA
from fdars.sklearn import _skeletons as fdars
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, euclidean_distances

from benchmarks.timing import Race, peak_bytes, run
from fd_cluster import FunctionalGMM, FunctionalKMeans, FuzzyFunctionalCMeans, ShapeClusterer
from fd_core import Grid
from fd_core.arrays import FloatArray
from fd_core.datasets import make_clusters
from fd_core.preprocessing import BSplineSmoother
from fd_core.stats.splines import bspline_basis

K = 8
SIZES = [(200, 50), (5_000, 100), (50_000, 200)]
SHAPE_SIZES = [(400, 128), (5_000, 256)]
# One start's iterations and objective are a matter of luck, so each side runs several seeds.
ONE_START_SEEDS = 5

Maker = Callable[..., Any]
Objective = Callable[[FloatArray, Any], float]


def inertia(X: FloatArray, model: Any) -> float:
    return float(euclidean_distances(X, model.cluster_centers_, squared=True).min(axis=1).sum())


def fuzzy_objective(X: FloatArray, model: Any) -> float:
    """Σ u²·d² at fuzziness 2, with the best memberships for these centres."""
    squares = euclidean_distances(X, model.cluster_centers_, squared=True).clip(1e-300)
    return float((1 / (1 / squares).sum(axis=1)).sum())


def mixture_objective(coefficients: FloatArray, model: Any) -> float:
    """Minus the log likelihood of the Gaussians that the model's memberships give."""
    densities = []
    for shares in model.membership_.T:
        covariance = np.cov(coefficients.T, aweights=shares, bias=True)
        covariance += 1e-6 * np.eye(len(covariance))
        gaps = coefficients - np.average(coefficients, axis=0, weights=shares)
        squares = (gaps @ np.linalg.inv(covariance) * gaps).sum(axis=1)
        volume = np.linalg.slogdet(2 * np.pi * covariance)[1]
        densities.append(np.log(shares.mean()) - (squares + volume) / 2)
    return -float(np.logaddexp.reduce(densities).sum())


def fit_race(
    work: str,
    X: FloatArray,
    ours: Maker,
    peers: Mapping[str, Maker],
    goal: float,
    objective: Objective,
    seeds: int = 1,
) -> Race:
    fitted: dict[str, list[Any]] = {}

    def fit(name: str, make: Maker) -> None:
        fitted[name] = [make(n_clusters=K, random_state=seed).fit(X) for seed in range(seeds)]

    def remark() -> str:
        reached = {name: sum(objective(X, m) for m in models) for name, models in fitted.items()}
        ratio = reached["ours"] / min(reached[name] for name in peers)
        peak = peak_bytes(lambda: ours(n_clusters=K, random_state=0).fit(X))
        return f"objective {ratio:.4f}× the peer's; memory {peak / X.nbytes:.2f}× the input"

    calls = {name: partial(fit, name, make) for name, make in peers.items()}
    work += f" ({seeds} seeds)" * (seeds > 1)
    return Race(work, size_of(X), partial(fit, "ours", ours), calls, goal, remark)


def size_of(X: FloatArray) -> str:
    return f"{len(X):,} × {X.shape[1]}"


def races(n: int, p: int) -> Iterator[Race]:
    X = make_clusters(n, p, n_clusters=K, separation=1.3, random_state=0)[0]

    def goal(ratio: float) -> float:
        return ratio if n >= 5_000 else 1

    for n_init, work, seeds in [(1, "one start", ONE_START_SEEDS), (10, "ten starts", 1)]:
        # scikit-learn's tol bounds a squared shift, summed over the points.
        theirs = partial(KMeans, n_init=n_init, max_iter=100, tol=p * 1e-6**2)
        peers = {
            f"scikit-learn {way}": partial(theirs, algorithm=way) for way in ("lloyd", "elkan")
        }
        ours = partial(FunctionalKMeans, n_init=n_init)
        yield fit_race(f"k-means, {work}", X, ours, peers, goal(2), inertia, seeds)
    ours, peer = partial(FunctionalKMeans, n_init=1), {"fdars": fdars.FunctionalKMeans}
    yield fit_race("k-means, one start, fdars", X, ours, peer, goal(3), inertia, ONE_START_SEEDS)
    peer = {"fdars": fdars.FuzzyFunctionalCMeans}
    yield fit_race("fuzzy c-means", X, FuzzyFunctionalCMeans, peer, goal(8), fuzzy_objective)
    if n <= 5_000:
        coefficients = X @ np.linalg.qr(bspline_basis(Grid.of(None, p), 5))[0] / np.sqrt(p)
        yield fit_race(
            "Gaussian mixture, five splines",
            X,
            partial(FunctionalGMM, nbasis=5),
            {"fdars": fdars.FunctionalGMM},
            goal(5),
            lambda _, model: mixture_objective(coefficients, model),
        )
        yield Race(
            "Gaussian mixture, defaults",
            size_of(X),
            partial(FunctionalGMM(K, random_state=0).fit, X),
            {"fdars": partial(fdars.FunctionalGMM(n_clusters=K, random_state=0).fit, X)},
        )
    smooth = {"fdars": lambda: fdars.BSplineSmoother().fit_transform(X)}
    yield Race("smoother", size_of(X), lambda: BSplineSmoother().fit_transform(X), smooth, goal(50))


def shape_race(n: int, p: int) -> Race:
    """Four kinds of pulse, each anywhere in the middle of a noisy curve."""
    rng, kinds = np.random.default_rng(0), np.arange(n) % 4
    u = (np.linspace(0, 1, p) - rng.uniform(0.3, 0.7, (n, 1))) / 0.06
    forms = [np.exp(-(u**2)), abs(u) < 2, np.exp(-((abs(u) - 1.5) ** 2)), (abs(u) < 2) * u / 2]
    X = np.choose(kinds[:, None], forms) + rng.normal(0, 0.1, (n, p))
    ours, theirs = ShapeClusterer(4, random_state=0), KASBA(n_clusters=4, random_state=0)

    def remark() -> str:
        found = [adjusted_rand_score(kinds, model.labels_) for model in (ours, theirs)]
        return "adjusted Rand index {:.2f} against {:.2f}".format(*found)

    KASBA(n_clusters=2, random_state=0).fit(X[:20])  # Numba compiles on first use
    peers = {"aeon KASBA": partial(theirs.fit, X)}
    return Race("shape", size_of(X), partial(ours.fit, X), peers, 5, remark)


def main(words: Sequence[str]) -> None:
    pointwise = (race for n, p in SIZES for race in races(n, p))
    run(chain(pointwise, starmap(shape_race, SHAPE_SIZES)), words)
