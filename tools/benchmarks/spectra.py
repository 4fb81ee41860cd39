"""The methods for spectra and sparse curves, and the h-modal and extremal depths, beside fdars.

scikit-fda has none of them, and neither has MSC.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import fdars
import numpy as np

from benchmarks.inputs import curves
from benchmarks.timing import Call, Race, run
from fd_core.arrays import FloatArray
from fd_core.depth import extremal_depth, h_modal_depth
from fd_core.preprocessing import SNV, SparseFPCA
from fd_outlier import PCADetector


def race(work: str, size: str, ours: Call, theirs: Call, goal: float = 2, remark: str = "") -> Race:
    return Race(work, size, ours, {"fdars": theirs}, goal, lambda: remark)


def dense_races(n: int, p: int, depth_goal: float) -> Iterator[Race]:
    X, grid, size = curves(n, p), np.linspace(0, 1, p), f"{n:,} × {p}"
    theirs = partial(fdars.fdata.normalize, X, "curve_standardize")
    yield race("`snv`", size, partial(SNV().fit_transform, X), theirs)
    ours = partial(PCADetector(n_components=3).fit_predict, X)
    theirs = partial(fdars.spm.spm_phase1, X, grid)
    yield race("`pca`", size, ours, theirs, remark="the peer's PCA is not robust")
    theirs = partial(fdars.depth.modal_1d, X, X)
    yield race("`h_modal_depth`", size, partial(h_modal_depth, X), theirs, depth_goal)
    theirs = partial(fdars.depth.functional_depth, X, "extremal")
    yield race("`extremal_depth`", size, partial(extremal_depth, X), theirs, depth_goal)


def sparse_curves(n: int, grid: FloatArray) -> FloatArray:
    """Four to nine readings a curve, within 40% of the grid."""
    rng = np.random.default_rng(n)
    components = np.array([np.sin(np.pi * grid), np.cos(np.pi * grid), np.sin(3 * np.pi * grid)])
    whole = 10 - 8 * grid + rng.normal(0, [1.4, 0.7, 0.4], (n, 3)) @ components
    X, width = np.full(whole.shape, np.nan), round(0.4 * len(grid))
    for x, curve in zip(X, whole, strict=True):
        at = rng.integers(len(grid) - width + 1) + rng.choice(width, rng.integers(4, 10), False)
        x[at] = rng.normal(curve[at], 0.3)
    return X


def sparse_races(n: int) -> Iterator[Race]:
    grid = np.linspace(0, 1, 51)  # the peer's working grid
    X = sparse_curves(n, grid)
    read = ~np.isnan(X)
    ragged = [grid[at] for at in read], [x[at] for x, at in zip(X, read, strict=True)]
    theirs = partial(fdars.pace_fpca.pace_fpca, fdars.pace_fpca.irreg_fdata_from_lists(*ragged))

    def ours() -> object:
        return SparseFPCA(n_components=3, argvals=grid).fit(X).reconstruct(X)

    remark = "the peer is given its bandwidth and noise"
    yield race("`sparse-fpca` with bands", f"{n:,} curves", ours, theirs, remark=remark)


def races() -> Iterator[Race]:
    yield from dense_races(200, 50, depth_goal=2)
    yield from sparse_races(200)
    yield from dense_races(5000, 100, depth_goal=10)
    yield from sparse_races(2000)


def main(words: Sequence[str]) -> None:
    run(races(), words)
