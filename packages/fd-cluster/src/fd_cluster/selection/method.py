"""Any clusterer or pipeline, as something that can be fitted with a given number of clusters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fd_core.arrays import IntArray
from fd_core.registry import resolve


@dataclass(frozen=True)
class Sweep:
    """A clusterer whose number of clusters is to vary, and the curves as they reach it.

    Attributes
    ----------
    steps : list of (str, estimator)
        Those of the pipeline, if there is one. All but the last are fitted, once for every k.
    clusterer : estimator
    count : str
        The name of its parameter for the number of clusters.
    X : array-like
    argvals : array-like or None
        The grid of `X`.
    """

    steps: list[tuple[str, Any]]
    clusterer: Any
    count: str
    X: Any
    argvals: ArrayLike | None

    @classmethod
    def of(
        cls, method: Any, X: Any, argvals: ArrayLike | None, seed: int, params: dict[str, Any]
    ) -> Self:
        model = (resolve(method)() if isinstance(method, str) else clone(method)).set_params(
            **params
        )
        steps = _flattened(model) if isinstance(model, Pipeline) else []
        *transformers, clusterer = [step for _, step in steps] or [model]
        own = clusterer.get_params()
        count = "n_clusters" if "n_clusters" in own else "n_components"
        if count not in own or not hasattr(clusterer, "fit_predict"):
            raise ValueError(
                "`method` must be a clusterer with an `n_clusters` parameter, or a pipeline that "
                f"ends in one; got {method!r}."
            )
        for transformer in transformers:
            X = _fill_unset(transformer, argvals=argvals, random_state=seed).fit_transform(X)
            if argvals is not None and np.shape(X)[1] != np.size(argvals):
                argvals = None
        _fill_unset(clusterer, argvals=argvals, random_state=seed)
        return cls(steps, clusterer, count, X, getattr(clusterer, "argvals", argvals))

    def fit(self, k: int, X: Any, seed: int | None = None) -> tuple[Any, IntArray]:
        """The clusterer fitted with `k` clusters, and its labels. A `seed` replaces its own."""
        model = clone(self.clusterer).set_params(**{self.count: k})
        if seed is not None and hasattr(model, "random_state"):
            model.set_params(random_state=seed)
        return model, np.asarray(model.fit_predict(X))

    def with_transformers(self, fitted: Any) -> Any:
        """The pipeline that ends in this fitted clusterer, or the clusterer if it came alone."""
        return Pipeline([*self.steps[:-1], (self.steps[-1][0], fitted)]) if self.steps else fitted


def _flattened(pipeline: Pipeline) -> list[tuple[str, Any]]:
    """The steps that do something, with those of inner pipelines in their place."""
    steps = []
    for name, step in pipeline.steps:
        if isinstance(step, Pipeline):
            steps += [(f"{name}-{inner}", part) for inner, part in _flattened(step)]
        elif step not in (None, "passthrough"):
            steps.append((name, step))
    return steps


def _fill_unset(estimator: Any, **values: Any) -> Any:
    own = estimator.get_params(deep=False)
    return estimator.set_params(**{k: v for k, v in values.items() if own.get(k, 0) is None})
