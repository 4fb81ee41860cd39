"""Every method over curves on inputs of every shape and form, beside its fastest peer.

Words pick methods and inputs: `tools/bench shapes muod kmeans float32`.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import fdars
import numpy as np
import pandas as pd
from fdars.sklearn import _skeletons as fdars_estimators
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import LocalOutlierFactor

from benchmarks.detectors import SIX, fdars_estimator, scikit_fda_msplot
from benchmarks.timing import Call, laps, spell
from fd_core import available, create, depth, resolve
from fd_core.arrays import FloatArray
from fd_core.datasets import make_outliers

# A peer is stopped after these seconds, or three times ours; its ratio is then a floor.
PATIENCE = 0.8


@dataclass(frozen=True)
class Input:
    """Curves as we are given them. Peers without channels get those end to end."""

    X: Any
    argvals: FloatArray | None = None

    @property
    def flat(self) -> Any:
        return self.X.reshape(len(self.X), -1) if self.X.ndim == 3 else self.X

    @property
    def plain(self) -> FloatArray:
        return np.ascontiguousarray(self.flat, np.float64)

    @property
    def grid(self) -> FloatArray:
        return np.arange(float(self.flat.shape[1])) if self.argvals is None else self.argvals


def curves(n: int = 10_000, p: int = 96, seed: int = 7) -> FloatArray:
    return make_outliers(n, p, model=9, random_state=seed)[0]


INPUTS: dict[str, Callable[[], Input]] = {
    "30×12": lambda: Input(curves(30, 12)),
    "2k×2k": lambda: Input(curves(2000, 2000)),
    "300×20k": lambda: Input(curves(300, 20_000)),
    "1M×24": lambda: Input(curves(1_000_000, 24)),
    "float32": lambda: Input(curves().astype(np.float32)),
    "Fortran": lambda: Input(np.asfortranarray(curves())),
    "frame": lambda: Input(pd.DataFrame(curves())),
    "ties": lambda: Input((curves() / 2).round()),
    "sorted": lambda: Input(np.sort(curves(), axis=0)),
    "uneven": lambda: Input(curves(), np.geomspace(1, 20, 96)),
    "channels": lambda: Input(np.stack([curves(seed=seed) for seed in range(3)], axis=2)),
}

Contestant = Callable[[Input], Call]


def ours(name: str, call: str, **parameters: Any) -> Contestant:
    return lambda x: partial(getattr(create(name, argvals=x.argvals, **parameters), call), x.X)


def estimator(make: Callable[[], Any], call: str) -> Contestant:
    return lambda x: partial(getattr(make(), call), x.flat)


def depths(name: str, peer: Callable[..., object]) -> list[Contestant]:
    return [
        lambda x: partial(getattr(depth, name), x.flat, argvals=x.argvals),
        lambda x: lambda: peer(plain := x.plain, plain),
    ]


def kmeans(k: int) -> list[Contestant]:
    def peer(way: str) -> Contestant:
        settings = {"n_init": 10, "max_iter": 100, "tol": 1e-10, "random_state": 0}
        return estimator(partial(KMeans, k, algorithm=way, **settings), "fit")

    return [ours("kmeans", "fit", n_clusters=k, random_state=0), peer("lloyd"), peer("elkan")]


def scoring(make: Callable[[], Any], on: Callable[[Input], Any]) -> Contestant:
    """Score the curves against a reference of at most 2,000 of them."""
    return lambda x: partial(make().fit(on(x)[:2000]).score_samples, on(x))


def with_gaps(make: Callable[[], Any]) -> Contestant:
    def contestant(x: Input) -> Call:
        gappy = np.where(np.random.default_rng(0).random(x.flat.shape) < 0.02, np.nan, x.flat)
        return partial(make().fit_transform, gappy)

    return contestant


def beside_fdars(name: str, call: str, **parameters: Any) -> list[Contestant]:
    return [ours(name, call, **parameters), estimator(partial(fdars_estimator, name), call)]


# Ours first, then its peers.
WORK: dict[str, list[Contestant]] = {
    "modified_band_depth": depths("modified_band_depth", fdars.depth.modified_band_1d),
    "modified_epigraph_index": depths(
        "modified_epigraph_index", fdars.depth.modified_epigraph_index_1d
    ),
    "fraiman_muniz_depth": depths("fraiman_muniz_depth", fdars.depth.fraiman_muniz_1d),
    **{name: beside_fdars(name, "fit_predict") for name in SIX},
    "boxplot": [
        ours("boxplot", "fit_predict"),
        lambda x: lambda: fdars.depth.functional_boxplot(x.plain),
    ],
    "msplot": [ours("msplot", "fit_predict"), lambda x: lambda: scikit_fda_msplot(x.plain)],
    "auto": [
        ours("auto", "fit_predict"),
        estimator(partial(LocalOutlierFactor, n_jobs=-1), "fit_predict"),
    ],
    **{
        f"{name}-scoring": [
            scoring(partial(create, name), lambda x: x.X),
            scoring(partial(fdars_estimator, name), lambda x: x.flat),
        ]
        for name in ("outliergram", "tvdmss")
    },
    "kmeans-2": kmeans(2),
    "kmeans-50": kmeans(50),
    "fuzzy-cmeans": beside_fdars("fuzzy-cmeans", "fit", random_state=0),
    "gmm": beside_fdars("gmm", "fit", random_state=0),
    "bspline": beside_fdars("bspline", "fit_transform"),
    "derivative": [
        ours("derivative", "fit_transform"),
        lambda x: (
            lambda: fdars.fdata.deriv_1d(fdars_estimator("bspline").fit_transform(x.plain), x.grid)
        ),
    ],
    "impute": [with_gaps(partial(create, "impute")), with_gaps(fdars_estimators.Imputer)],
    "fpca": [
        ours("fpca", "fit_transform", n_components=3),
        estimator(partial(PCA, 3), "fit_transform"),
        estimator(fdars_estimators.FPCATransformer, "fit_transform"),
    ],
}


def _measure(work: str, contestant: int, data: Input, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    try:
        call = WORK[work][contestant](data)
        pipe.send(None)
        for lap in laps(call, budget=0.1, long=0.5):
            pipe.send(lap)
    except ValueError:  # it does not take this input
        pass


def timed(work: str, contestant: int, data: Input, patience: float | None) -> tuple[float, bool]:
    """The best time and whether it was cut short. A child process, so that it can be stopped."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_measure, args=(work, contestant, data, sender)
    )
    child.start()
    sender.close()
    times = []
    try:
        receiver.recv()
        while receiver.poll(patience):
            times.append(receiver.recv())
        return min(times, default=patience or 0), not times
    except EOFError:
        return min(times, default=np.inf), False
    finally:
        child.kill()
        child.join()


def cell(work: str, data: Input) -> str:
    own, _ = timed(work, 0, data, None)
    if own == np.inf:
        return ""
    patience = max(PATIENCE, 3 * own)
    theirs, cut = min(timed(work, peer, data, patience) for peer in range(1, len(WORK[work])))
    if theirs == np.inf:
        return spell(own)
    ratio = theirs / own
    shown = f"{'>' * cut}{ratio:,.{0 if ratio >= 10 else 1}f}×"
    return f"{spell(own)}, " + (f"**{shown}**" if ratio < (2 if theirs > 0.01 else 1) else shown)


def main(words: Sequence[str]) -> None:
    scikit_fda_msplot(curves(30, 12))  # imports and first calls happen once, not in every child
    for method in available():
        resolve(method.name)
    inputs = {name: INPUTS[name]() for name in [n for n in INPUTS if n in words] or INPUTS}
    print("| |", " | ".join(inputs), "|\n|---" + "|--:" * len(inputs) + "|")
    for work in [name for name in WORK if name in words] or WORK:
        print(f"| `{work}` |", " | ".join(cell(work, x) for x in inputs.values()), "|", flush=True)
