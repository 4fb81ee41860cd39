"""How central each curve is among reference curves.

At a grid point, b, e and a of the n reference values are below, equal to and above the curve's.
"""

from collections.abc import Callable
from functools import partial

from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.data.curves import Curves, as_curves, check_same_columns
from fd_core.data.parameters import check_number, column_labels
from fd_core.kernels.extremal import ExtremalDepth
from fd_core.kernels.modal import ModalDepth
from fd_core.kernels.ranks import FrozenRanks, RankMean, own_means

__all__ = [
    "extremal_depth",
    "fraiman_muniz_depth",
    "h_modal_depth",
    "modified_band_depth",
    "modified_epigraph_index",
    "total_variation_depth",
]


def _checked(
    X: ArrayLike, reference: ArrayLike | None, argvals: ArrayLike | None
) -> tuple[Curves, Curves]:
    """The curves and the reference, which are one object if there is no other reference."""
    curves = as_curves(X, argvals, channels=False)
    if reference is None or reference is X:
        return curves, curves
    frozen = as_curves(reference, argvals, channels=False)
    if frozen.n_points != curves.n_points:
        raise ValueError(
            f"X has {curves.n_points} points a curve, but the reference has {frozen.n_points}."
        )
    check_same_columns(column_labels(reference), X)
    return curves, frozen


def _rank_depth(
    name: str, X: ArrayLike, reference: ArrayLike | None, argvals: ArrayLike | None
) -> FloatArray:
    curves, frozen = _checked(X, reference, argvals)
    if name == "mbd" and frozen.n_curves < 2:
        raise ValueError("Band depth needs at least 2 reference curves; got 1.")
    Y, means = frozen.whole()[:, 0], [RankMean(name, curves.grid.weights)]
    if frozen is curves:
        return own_means(Y, means)[name]
    depths: FloatArray = curves.map_rows(partial(_rank_mean, FrozenRanks(Y, means), name))
    return depths


def _rank_mean(ranks: FrozenRanks, name: str, block: FloatArray) -> FloatArray:
    return ranks.means(block[:, 0])[name]


def _whole_curve_depth(
    freeze: Callable[[FloatArray, FloatArray], ModalDepth | ExtremalDepth],
    X: ArrayLike,
    reference: ArrayLike | None,
    argvals: ArrayLike | None,
) -> FloatArray:
    curves, frozen = _checked(X, reference, argvals)
    depth = freeze(frozen.whole()[:, 0], curves.grid.weights)
    return depth.own() if frozen is curves else curves.map_rows(partial(_of_block, depth))


def _of_block(depth: ModalDepth | ExtremalDepth, block: FloatArray) -> FloatArray:
    return depth(block[:, 0])


def modified_band_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean share of pairs of reference curves that enclose the curve; exact under ties.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    ndarray of shape (n_obs,)
        The depths, from 0 to 1.

    References
    ----------
    López-Pintado and Romo (2009). On the concept of depth for functional data. Journal of the
    American Statistical Association 104(486), 718–734.

    Examples
    --------
    >>> modified_band_depth([[0, 0], [1, 1], [1, 1], [2, 2]])
    array([0.5, 1. , 1. , 0.5])
    """
    return _rank_depth("mbd", X, reference, argvals)


def modified_epigraph_index(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean share of reference curves on or above the curve, (e + a)/n.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    ndarray of shape (n_obs,)
        The indices, from 0 for the highest curves to 1 for the lowest.

    References
    ----------
    López-Pintado and Romo (2011). A half-region depth for functional data. Computational
    Statistics & Data Analysis 55(4), 1679–1695.

    Examples
    --------
    >>> modified_epigraph_index([[0, 0], [1, 1], [1, 1], [2, 2]])
    array([1.  , 0.75, 0.75, 0.25])
    """
    return _rank_depth("mei", X, reference, argvals)


def fraiman_muniz_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean of 1 − |½ − (b + e)/n|.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    ndarray of shape (n_obs,)
        The depths, from ½ to 1.

    References
    ----------
    Fraiman and Muniz (2001). Trimmed means for functional data. Test 10(2), 419–440.

    Examples
    --------
    >>> fraiman_muniz_depth([[0, 0], [1, 1], [2, 2], [3, 3]])
    array([0.75, 1.  , 0.75, 0.5 ])
    """
    return _rank_depth("fm", X, reference, argvals)


def total_variation_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The mean of q(1 − q), where q is the mid-rank b + (e + 1)/2 over n, at most 1.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    ndarray of shape (n_obs,)
        The depths, from 0 to ¼.

    References
    ----------
    Huang and Sun (2019). A decomposition of total variation depth for understanding functional
    outliers. Technometrics 61(4), 445–458.

    Examples
    --------
    >>> total_variation_depth([[0, 0], [1, 1], [2, 2], [3, 3]])
    array([0.1875, 0.25  , 0.1875, 0.    ])
    """
    return _rank_depth("tvd", X, reference, argvals)


def h_modal_depth(
    X: ArrayLike,
    reference: ArrayLike | None = None,
    *,
    argvals: ArrayLike | None = None,
    bandwidth: float | None = None,
) -> FloatArray:
    """The mean of exp(−d²/2h²) over a curve's root-mean-square distances d from the reference.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    bandwidth : float, optional
        h, in the curves' unit. By default the 15th percentile of the distances between distinct
        reference curves, of which at most 500 are used.

    Returns
    -------
    ndarray of shape (n_obs,)
        The depths, from 0 to 1, to ten decimals.

    References
    ----------
    Cuevas, Febrero and Fraiman (2007). Robust estimation and classification for functional data via
    projection-based depth notions. Computational Statistics 22(3), 481–496.

    Febrero, Galeano and González-Manteiga (2008). Outlier detection in functional data by depth
    measures, with application to identify abnormal NOx levels. Environmetrics 19(4), 331–345.

    Examples
    --------
    >>> h_modal_depth([[0, 0], [0, 0], [0, 0], [9, 9]], bandwidth=1)
    array([0.75, 0.75, 0.75, 0.25])
    """
    if bandwidth is not None:
        check_number("bandwidth", bandwidth, 0, ends="(]")
    return _whole_curve_depth(partial(ModalDepth, bandwidth=bandwidth), X, reference, argvals)


def extremal_depth(
    X: ArrayLike, reference: ArrayLike | None = None, *, argvals: ArrayLike | None = None
) -> FloatArray:
    """The share of reference curves that are at least as extreme as the curve.

    The depth at a point is 1 − |b − a|/n. Of two curves, the more extreme spends more of the grid
    at the lowest depth at which they differ.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points)
        The curves.
    reference : array-like of shape (n_reference, n_points), optional
        The curves that they are compared with; `X` itself by default.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    ndarray of shape (n_obs,)
        The depths, from 0 to 1.

    References
    ----------
    Narisetty and Nair (2016). Extremal depth for functional data and applications. Journal of the
    American Statistical Association 111(516), 1705–1714.

    Examples
    --------
    >>> extremal_depth([[0, 0], [1, 3], [2, 1], [3, 2]])
    array([0.25, 0.75, 1.  , 0.75])
    """
    return _whole_curve_depth(ExtremalDepth, X, reference, argvals)
