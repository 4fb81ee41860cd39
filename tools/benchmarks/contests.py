"""What is timed on every input: our way of doing a job, then each peer's."""

import io
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import fdars
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from fdars.sklearn import _skeletons as fdars_estimators
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline

import fdkit
from benchmarks.detectors import SIX, fdars_estimator, scikit_fda_msplot
from benchmarks.files import ELNINO, python
from benchmarks.inputs import Input, curves
from benchmarks.timing import Call
from fd_core import available, create, depth, resolve
from fdkit import plot

# It raises ValueError for an input that it does not take.
Contestant = Callable[[Input], Call]

REFERENCE = 2000
KMEANS: dict[str, Any] = {"n_init": 10, "max_iter": 100, "tol": 1e-10, "random_state": 0}
FDARS_FUNCTIONS = {
    "outliergram": fdars.outliers.outliergram,
    "depthgram": fdars.outliers.depthgram,
    "muod": fdars.outliers.muod,
    "lrt": fdars.outliers.detect_outliers_lrt,
    "tvdmss": fdars.outliers.tvdmss,
    "magnitude_shape": fdars.outliers.magnitude_shape,
    "functional_boxplot": fdars.depth.functional_boxplot,
    "msplot": scikit_fda_msplot,
}
FDARS_DEPTHS = {
    "modified_band_depth": lambda X: fdars.depth.modified_band_1d(X, X),
    "modified_epigraph_index": lambda X: fdars.depth.modified_epigraph_index_1d(X, X),
    "fraiman_muniz_depth": lambda X: fdars.depth.fraiman_muniz_1d(X, X),
    "total_variation_depth": lambda X: fdars.depth.functional_depth(X, "total_variation"),
}


def ours(name: str, call: str, **parameters: Any) -> Contestant:
    return lambda x: partial(getattr(create(name, argvals=x.argvals, **parameters), call), x.X)


def estimator(make: Callable[[], Any], call: str) -> Contestant:
    return lambda x: partial(getattr(make(), call), x.flat)


def function(peer: Callable[..., object]) -> Contestant:
    return lambda x: lambda: peer(x.plain)


def beside_fdars(name: str, call: str, **parameters: Any) -> list[Contestant]:
    return [ours(name, call, **parameters), estimator(partial(fdars_estimator, name), call)]


def depths(name: str) -> list[Contestant]:
    own = getattr(depth, name)
    return [lambda x: partial(own, x.flat, argvals=x.argvals), function(FDARS_DEPTHS[name])]


def batch(name: str) -> list[Contestant]:
    own = getattr(fdkit, name)
    return [lambda x: partial(own, x.X, argvals=x.argvals), function(FDARS_FUNCTIONS[name])]


def scikit_fda_boxplot(X: Any) -> object:
    from skfda import FDataGrid
    from skfda.exploratory.outliers import BoxplotOutlierDetector

    return BoxplotOutlierDetector().fit_predict(FDataGrid(X))


def kmeans(k: int) -> list[Contestant]:
    peers = [partial(KMeans, k, algorithm=way, **KMEANS) for way in ("lloyd", "elkan")]
    own = ours("kmeans", "fit", n_clusters=k, random_state=0)
    return [own, *(estimator(peer, "fit") for peer in peers)]


def new_curves(
    name: str, peer: Callable[[], Any], call: str, count: int | None = None
) -> list[Contestant]:
    """Fit on at most `REFERENCE` curves, and time `call` on the last `count`, or on all."""

    def timed(model: Any, X: Any) -> Call:
        return partial(getattr(model.fit(X[:REFERENCE]), call), X[-count:] if count else X)

    return [lambda x: timed(create(name, argvals=x.argvals), x.X), lambda x: timed(peer(), x.flat)]


def with_gaps(make: Callable[[], Any]) -> Contestant:
    def contestant(x: Input) -> Call:
        gappy = np.where(np.random.default_rng(0).random(x.flat.shape) < 0.02, np.nan, x.flat)
        return partial(make().fit_transform, gappy)

    return contestant


def pipelines(names: Sequence[str], *peers: Callable[[], Any]) -> list[Contestant]:
    return [
        lambda x: partial(make_pipeline(*map(create, names)).fit_predict, x.X),
        lambda x: partial(make_pipeline(*(make() for make in peers)).fit_predict, x.flat),
    ]


def saved(x: Input, suffix: str) -> Path:
    """The curves as a wide file in the working folder, written once."""
    if not x.in_a_file:
        raise ValueError("A file does not have this form.")
    path = Path(f"{zlib.crc32(x.plain.data)}-{x.grid[-1]}{suffix}")
    if not path.exists():
        table = pd.DataFrame(x.plain.round(4), columns=x.grid.round(4).astype(str))
        table.insert(0, "name", [f"c{row}" for row in range(len(table))])
        (table.to_csv if suffix == ".csv" else table.to_parquet)(path, index=False)
    return path


def reading(suffix: str, *peers: Callable[[Path], object]) -> list[Contestant]:
    def contestant(read: Callable[[Path], object]) -> Contestant:
        return lambda x: partial(read, saved(x, suffix))

    return [contestant(read) for read in (fdkit.read_curves, *peers)]


def command(words: str, imports: str, model: str) -> list[Contestant]:
    """Ours, and the shortest script that reads the file, runs the peer and writes its labels."""
    script = (
        f"import sys, pandas; {imports}; X = pandas.read_csv(sys.argv[1], index_col=0); "
        f"pandas.Series({model}.fit_predict(X.to_numpy()), X.index).to_csv('out.csv')"
    )
    return [
        lambda x: partial(python, "-m", "fdkit", *words.split(), saved(x, ".csv"), "-o", "out.csv"),
        lambda x: partial(python, "-c", script, saved(x, ".csv")),
    ]


def _rendered(draw: Call) -> None:
    draw()
    plt.gcf().savefig(io.BytesIO(), format="raw", dpi=100)
    plt.close("all")


def picture(name: str, method: str, peer: Callable[[Any], object]) -> list[Contestant]:
    """From the curves to pixels, the fit included."""

    def own(x: Input) -> object:
        return getattr(plot, name)(create(method, argvals=x.argvals).fit(x.X), x.X)

    return [
        lambda x: partial(_rendered, partial(own, x)),
        lambda x: partial(_rendered, lambda: peer(x.plain)),
    ]


def _fdars_marked(X: Any, labels: Any) -> object:
    return fdars.plot.plot_fdata(X, highlight=np.flatnonzero(labels == labels.min()).tolist())


def _fdars_outliergram(X: Any) -> object:
    return fdars.plot.plot_outliergram(fdars.outliers.outliergram(X))


def _scikit_fda_msplot(X: Any) -> object:
    from skfda import FDataGrid
    from skfda.exploratory.visualization import MagnitudeShapePlot

    return MagnitudeShapePlot(FDataGrid(X)).plot()


_lof = partial(LocalOutlierFactor, n_jobs=-1)
_three_means = partial(KMeans, 3, **KMEANS)
_FDARS = "from fdars.sklearn._skeletons import TVDMSSDetector"

WORK: dict[str, list[Contestant]] = {
    **{f"`{name}()`": depths(name) for name in FDARS_DEPTHS},
    **{f"`{name}()`": batch(name) for name in FDARS_FUNCTIONS},
    **{f"`{name}`": beside_fdars(name, "fit_predict") for name in SIX},
    "`boxplot`": [
        ours("boxplot", "fit_predict"),
        function(scikit_fda_boxplot),
        function(fdars.depth.functional_boxplot),
    ],
    "`depth`": [ours("depth", "fit_predict"), function(FDARS_DEPTHS["modified_band_depth"])],
    "`msplot`": [ours("msplot", "fit_predict"), function(scikit_fda_msplot)],
    "`auto`": [ours("auto", "fit_predict"), estimator(_lof, "fit_predict")],
    "`kmeans`, k = 2": kmeans(2),
    "`kmeans`, k = 50": kmeans(50),
    "`fuzzy-cmeans`": beside_fdars("fuzzy-cmeans", "fit", random_state=0),
    "`gmm`": beside_fdars("gmm", "fit", random_state=0),
    "`cluster_optim()`": [
        lambda x: partial(fdkit.cluster_optim, x.X, k_range=range(2, 7), argvals=x.argvals),
        lambda x: lambda: fdars.clustering.cluster_optim(x.plain, x.grid, range(2, 7)),
    ],
    "`bspline`": beside_fdars("bspline", "fit_transform"),
    "`derivative`": [
        ours("derivative", "fit_transform"),
        lambda x: (
            lambda: fdars.fdata.deriv_1d(fdars_estimator("bspline").fit_transform(x.plain), x.grid)
        ),
    ],
    "`impute`": [with_gaps(partial(create, "impute")), with_gaps(fdars_estimators.Imputer)],
    "`fpca`": [
        ours("fpca", "fit_transform", n_components=3),
        estimator(partial(PCA, 3), "fit_transform"),
        estimator(fdars_estimators.FPCATransformer, "fit_transform"),
    ],
    **{
        f"{label}: `{name}`": new_curves(name, peer, call, count)
        for label, count in [("all new", None), ("one new", 1)]
        for name, peer, call in [
            ("outliergram", partial(fdars_estimator, "outliergram"), "score_samples"),
            ("tvdmss", partial(fdars_estimator, "tvdmss"), "score_samples"),
            ("auto", partial(_lof, novelty=True), "score_samples"),
            ("kmeans", _three_means, "predict"),
        ]
    },
    "pipeline: `bspline`, `tvdmss`": pipelines(
        ["bspline", "tvdmss"], *(partial(fdars_estimator, name) for name in ("bspline", "tvdmss"))
    ),
    "pipeline: `fpca`, `kmeans`": pipelines(["fpca", "kmeans"], partial(PCA, 0.95), _three_means),
    "read CSV": reading(
        ".csv",
        lambda path: pd.read_csv(path, index_col=0).to_numpy(),
        lambda path: pd.read_csv(path, index_col=0, engine="pyarrow").to_numpy(),
    ),
    "read Parquet": reading(".parquet", lambda path: pd.read_parquet(path).iloc[:, 1:].to_numpy()),
    "command: `detect`": command("detect --method tvdmss", _FDARS, "TVDMSSDetector()"),
    "command: `cluster`": command(
        "cluster -k 3", "from sklearn.cluster import KMeans", f"KMeans(3, **{KMEANS})"
    ),
    "plot: `outliers`": picture(
        "outliers", "muod", lambda X: _fdars_marked(X, fdars_estimator("muod").fit_predict(X))
    ),
    "plot: `boxplot`": picture("boxplot", "boxplot", fdars.plot.plot_boxplot),
    "plot: `outliergram`": picture("outliergram", "outliergram", _fdars_outliergram),
    "plot: `msplot`": picture("msplot", "msplot", _scikit_fda_msplot),
    "plot: `clusters`": picture(
        "clusters", "kmeans", lambda X: _fdars_marked(X, _three_means().fit_predict(X))
    ),
}


def picked(words: Sequence[str]) -> list[str]:
    """The rows whose name holds any of the words; all if there are none."""
    return [work for work in WORK if any(word in work for word in words or [""])]


def warm_up() -> None:
    """Imports and first calls happen once, and not in every child process."""
    plt.switch_backend("agg")
    for method in available():
        resolve(method.name)
    fdkit.read_curves(ELNINO)
    _rendered(partial(_scikit_fda_msplot, curves(30, 12)))
