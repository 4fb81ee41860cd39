"""What transformers of curves have in common."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from fd_core.arrays import FloatArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import Curves

BlockMap = Callable[[FloatArray], FloatArray]


def layout_of(curves: Curves) -> BlockMap:
    """Turns a block into an array laid out as `curves` were given, without holding on to them."""
    return partial(_as_given, curves.holding(np.empty((0, curves.n_channels, curves.n_points))))


def _as_given(no_curves: Curves, block: FloatArray) -> FloatArray:
    return np.ascontiguousarray(no_curves.as_given(block))


def map_curves(curves: Curves, function: BlockMap) -> FloatArray:
    """The curves that `function` makes of each block, in the user's layout. Lazy for Dask."""
    mapped: FloatArray = curves.map_rows(partial(_in_turn, function, layout_of(curves)))
    return mapped


def _in_turn(first: BlockMap, second: BlockMap, block: FloatArray) -> FloatArray:
    return second(first(block))


class CurveToCurve(OneToOneFeatureMixin, TransformerMixin, CurveEstimator):
    """A transformer whose output lies on the grid of its input."""

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The columns' labels. Numbers and times are kept too, since they are often the grid.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names to use; they must equal those seen at `fit`, if any.

        Returns
        -------
        ndarray of shape (n_points,)
            The labels of the output, which are those of the input.
        """
        names: NDArray[Any] = super().get_feature_names_out(input_features)
        labels = self._column_labels
        if input_features is not None or labels is None:
            return names
        numeric = all(isinstance(label, Real) for label in labels)
        return np.array(labels) if numeric else np.fromiter(labels, object)
