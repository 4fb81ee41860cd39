"""How central each curve is among reference curves.

Every function takes curves `X` of shape (n_obs, n_points), a `reference` on the same grid (`X`
itself by default) and the grid `argvals` (even by default), and gives one number a curve. At a
point, b, e and a of the n reference values are below, equal to and above the curve's.
"""

from functools import partial

from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.data.curves import as_curves, check_same_columns, column_labels
from fd_core.kernels.ranks import FrozenRanks, RankMean, own_means

__all__ = [
    "fraiman_muniz_depth",
    "modified_band_depth",
    "modified_epigraph_index",
    "total_variation_depth",
]


def _against(ranks: FrozenRanks, name: str, block: FloatArray) -> FloatArray:
    return ranks.means(block[:, 0])[name]


def _depth(
    name: str, X: ArrayLike, reference: ArrayLike | None, argvals: ArrayLike | None
) -> FloatArray:
    curves = frozen = as_curves(X, argvals, channels=False)
    if reference is not None and reference is not X:
        frozen = as_curves(reference, argvals, channels=False)
        if frozen.n_points != curves.n_points:
            raise ValueError(
                f"X has {curves.n_points} points a curve, but the reference has {frozen.n_points}."
            )
        check_same_columns(column_labels(reference), X)
    if name == "mbd" and frozen.n_curves < 2:
        raise ValueError("Band depth needs at least 2 reference curves; got 1.")
    Y, means = frozen.whole()[:, 0], [RankMean(name, curves.grid.weights)]
    if frozen is curves:
        return own_means(Y, means)[name]
    depths: FloatArray = curves.map_rows(partial(_against, FrozenRanks(Y, means), name))
    return depths


def modified_band_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean share of pairs of reference curves that enclose the curve; exact under ties.

    Examples
    --------
    >>> modified_band_depth([[0, 0], [1, 1], [1, 1], [2, 2]])
    array([0.5, 1. , 1. , 0.5])
    """
    return _depth("mbd", X, reference, argvals)


def modified_epigraph_index(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean share of reference curves on or above the curve, (e + a)/n.

    Examples
    --------
    >>> modified_epigraph_index([[0, 0], [1, 1], [1, 1], [2, 2]])
    array([1.  , 0.75, 0.75, 0.25])
    """
    return _depth("mei", X, reference, argvals)


def fraiman_muniz_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean of 1 − |½ − (b + e)/n|.

    Examples
    --------
    >>> fraiman_muniz_depth([[0, 0], [1, 1], [2, 2], [3, 3]])
    array([0.75, 1.  , 0.75, 0.5 ])
    """
    return _depth("fm", X, reference, argvals)


def total_variation_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean of q(1 − q), where q is the mid-rank b + (e + 1)/2 over n, at most 1.

    Examples
    --------
    >>> total_variation_depth([[0, 0], [1, 1], [2, 2], [3, 3]])
    array([0.1875, 0.25  , 0.1875, 0.    ])
    """
    return _depth("tvd", X, reference, argvals)
