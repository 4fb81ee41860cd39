"""The distances that a fitted clusterer or pipeline goes by, whoever wrote it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import Pipeline

from fd_cluster.base import BaseClusterer
from fd_cluster.space import squares_to
from fd_core.arrays import FloatArray

_METRICS = ("cityblock", "manhattan", "l1", "chebyshev", "cosine", "correlation", "canberra")


def last_step(estimator: Any, *arrays: Any) -> tuple[Any, ...]:
    """A fitted pipeline's clusterer, and the arrays as it gets them."""
    while isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            arrays = tuple(X if X is None else estimator[:-1].transform(X) for X in arrays)
        estimator = estimator[-1]
    return estimator, *arrays


def _flat(X: ArrayLike) -> FloatArray:
    values = np.ascontiguousarray(X, np.float64)
    return values.reshape(len(values), -1)


def curve_distances(estimator: Any, X: ArrayLike, Y: ArrayLike | None = None) -> FloatArray:
    """Measure the distances between curves as a fitted clusterer sees them.

    A pipeline transforms the curves first. The distance is then the clusterer's
    `pairwise_distances(X, Y)` if it has that method, as every `BaseClusterer` does; else that of
    its `metric` parameter; else the root mean squared difference.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer, or a fitted pipeline that ends in one.
    X : array-like of shape (n_x, n_points[, n_channels])
        Curves, as `fit` took them.
    Y : array-like of shape (n_y, n_points[, n_channels]) or None
        Other such curves; None for `X`.

    Returns
    -------
    ndarray of shape (n_x, n_y)
        The distances.

    Examples
    --------
    >>> from fd_cluster import FunctionalKMeans
    >>> X = [[0, 0], [3, 3], [4, 4]]
    >>> curve_distances(FunctionalKMeans(2).fit(X), X[:1], X)
    array([[0., 3., 4.]])
    """
    clusterer, X, Y = last_step(estimator, X, Y)
    if hasattr(clusterer, "pairwise_distances"):
        return np.asarray(clusterer.pairwise_distances(X, Y))
    A, B = _flat(X), _flat(X if Y is None else Y)
    metric = getattr(clusterer, "metric", "euclidean")
    if callable(metric) or metric in _METRICS:
        return np.asarray(pairwise_distances(A, B, metric=metric))
    return np.sqrt(squares_to(B, np.full(A.shape[1], 1 / A.shape[1]), A))


def centre_distances(estimator: Any, X: ArrayLike, labels: ArrayLike) -> FloatArray:
    """Measure how far each curve is from its cluster's centre, as a fitted clusterer sees it.

    The distance is that of `curve_distances`. The centres are the clusterer's `cluster_centers_`
    if these are curves, and otherwise the means of the members in `X`.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer, or a fitted pipeline that ends in one.
    X : array-like of shape (n_obs, n_points[, n_channels])
        Curves, as `fit` took them.
    labels : array-like of shape (n_obs,)
        The estimator's label for each; negative for noise.

    Returns
    -------
    ndarray of shape (n_obs,)
        The distances; NaN for noise.

    Examples
    --------
    >>> from fd_cluster import FunctionalKMeans
    >>> X = [[0, 0], [2, 2], [9, 9]]
    >>> model = FunctionalKMeans(2).fit(X)
    >>> centre_distances(model, X, model.labels_)
    array([1., 1., 0.])
    """
    clusterer, curves = last_step(estimator, X)
    labels = np.asarray(labels)
    if isinstance(clusterer, BaseClusterer):
        to_all = np.asarray(clusterer.transform(curves))
        return np.where(labels >= 0, to_all[np.arange(len(labels)), labels], np.nan)
    curves = np.asarray(curves)
    centres = getattr(clusterer, "cluster_centers_", None)
    own = centres is not None and np.shape(centres)[1:] == curves.shape[1:]
    found = np.full(len(labels), np.nan)
    for label in np.unique(labels[labels >= 0]):
        members = curves[labels == label]
        centre = np.asarray(centres)[label] if own else members.mean(axis=0)
        found[labels == label] = curve_distances(clusterer, members, centre[None])[:, 0]
    return found
