"""Detectors and depths beside fdars, scikit-fda and scikit-learn."""

from collections.abc import Iterator, Sequence
from functools import partial

import fdars
import numpy as np
from fdars.sklearn import _skeletons as fdars_estimators
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

import fd_outlier
from benchmarks.timing import Call, Race, peak_bytes, run
from fd_core import create, resolve
from fd_core.arrays import FloatArray
from fd_core.datasets import make_outliers
from fd_core.depth import modified_band_depth

# The goal at 5,000 × 100.
SIX = {
    "outliergram": 100,
    "depthgram": 100,
    "muod": 30,
    "lrt": 30,
    "tvdmss": 8,
    "magnitude-shape": 3,
}


def curves(n: int, p: int) -> FloatArray:
    return make_outliers(n, p, model=3, random_state=n)[0]


def fdars_estimator(name: str) -> object:
    return getattr(fdars_estimators, resolve(name).__name__)()


def scikit_fda_msplot(X: FloatArray) -> object:
    from skfda import FDataGrid
    from skfda.exploratory.outliers import MSPlotOutlierDetector

    return MSPlotOutlierDetector().fit_predict(FDataGrid(X))


def race(work: str, X: FloatArray, ours: Call, peer: str, theirs: Call, goal: float) -> Race:
    def memory() -> str:
        return f"{peak_bytes(ours) / X.nbytes:.2f}× memory" if X.size >= 500_000 else ""

    return Race(work, f"{len(X):,} × {X.shape[1]}", ours, {peer: theirs}, goal, memory)


def fit_predict(name: str, X: FloatArray, peer: str, theirs: Call, goal: float) -> Race:
    return race(f"`{name}` fit_predict", X, lambda: create(name).fit_predict(X), peer, theirs, goal)


def races() -> Iterator[Race]:
    small, medium, large = curves(200, 50), curves(5000, 100), curves(50_000, 200)
    for X in small, medium:
        for name, goal in SIX.items():
            theirs = partial(fdars_estimator(name).fit_predict, X)
            yield fit_predict(name, X, "fdars", theirs, goal if X is medium else 2)

    mbd = partial(modified_band_depth, large)
    theirs = partial(fdars.depth.modified_band_1d, large, large)
    yield race("`modified_band_depth`", large, mbd, "fdars", theirs, 20)
    theirs = partial(np.argsort, large.T.copy())
    yield race("`modified_band_depth`", large, mbd, "np.argsort", theirs, 1 / 1.5)
    for name, goal in ("tvdmss", 20), ("muod", 2):
        ours, theirs = (partial(getattr(at, name), large) for at in (fd_outlier, fdars.outliers))
        yield race(f"`{name}` function", large, ours, "fdars", theirs, goal)

    one, peer = curves(1, 100), fdars_estimator("muod").fit(medium)
    for name in [name for name in SIX if name != "magnitude-shape"]:
        ours = partial(create(name).fit(medium).score_samples, one)
        peers = {"fdars": partial(peer.score_samples, one)}
        yield Race(f"`{name}`, one new curve", "against 5,000 × 100", ours, peers, 20)

    yield fit_predict("msplot", medium, "scikit-fda", partial(scikit_fda_msplot, medium), 2)
    yield fit_predict(
        "auto", small, "IsolationForest", partial(IsolationForest().fit_predict, small), 2
    )
    many = curves(50_000, 100)
    yield fit_predict(
        "auto", many, "LOF", partial(LocalOutlierFactor(n_jobs=-1).fit_predict, many), 3
    )


def main(words: Sequence[str]) -> None:
    run(races(), words)
