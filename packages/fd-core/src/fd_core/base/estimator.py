"""What every estimator over curves does with its input."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from fd_core.data.curves import LARGEST_VALUE, Curves, check_same_columns, stored
from fd_core.data.grid import Grid
from fd_core.data.parameters import column_labels
from fd_core.data.storage import InMemory, InRuns

_VALUES_A_RUN = 1 << 17


class CurveEstimator(BaseEstimator):
    """An estimator with an `argvals` parameter, whose curves are checked in one place.

    Attributes
    ----------
    grid_ : Grid
        The checked grid.
    n_features_in_ : int
        Points a curve.
    n_channels_in_ : int
        Channels a curve.
    """

    min_points: ClassVar[int] = 1
    takes_channels: ClassVar[bool] = True
    takes_nan: ClassVar[bool] = False

    argvals: ArrayLike | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes_nan
        return tags

    def _training_curves(self, X: ArrayLike, min_curves: int = 1, advice: str = "") -> Curves:
        """Check the curves given to `fit`, and remember their layout. `advice` is for too few."""
        storage = stored(X, channels=self.takes_channels)
        n_curves, n_points = storage.shape[:2]
        name = type(self).__name__
        if n_curves < min_curves:
            raise ValueError(
                f"{name} needs at least {min_curves} curves; got n_samples={n_curves}.{advice}"
            )
        if n_points < self.min_points:
            raise ValueError(
                f"{name} needs at least {self.min_points} points a curve; "
                f"got n_features={n_points}."
            )
        grid = Grid.of(self.argvals, n_points)
        curves = Curves.of(storage, grid, allow_nan=self.takes_nan)
        if curves.in_memory:
            _refuse_tiny(curves.whole())
        self._check_feature_names_of(X, reset=True)
        self._column_labels = column_labels(X)
        self.grid_, self.n_features_in_, self.n_channels_in_ = grid, n_points, curves.n_channels
        return curves

    def _new_curves(self, X: ArrayLike, *, in_runs: bool = False) -> Curves:
        """Check that curves given after `fit` are laid out as the training curves were.

        `in_runs` is for work so light that converting and checking an array first would double it.
        """
        name = type(self).__name__
        if not hasattr(self, "grid_"):
            raise NotFittedError(f"This {name} is not fitted yet: call fit first.")
        self._check_feature_names_of(X, reset=False)
        check_same_columns(self._column_labels, X)
        storage = stored(X, channels=self.takes_channels)
        if storage.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {storage.shape[1]} features, but {name} is expecting "
                f"{self.n_features_in_} features as input, one for each grid point."
            )
        if in_runs and isinstance(storage, InMemory) and storage.array.size > _VALUES_A_RUN:
            storage = InRuns(storage.array, _VALUES_A_RUN)
        curves = Curves.of(storage, self.grid_, allow_nan=self.takes_nan)
        if curves.n_channels != self.n_channels_in_:
            raise ValueError(
                f"X has {curves.n_channels} channels, but {name} was fitted on "
                f"{self.n_channels_in_}."
            )
        return curves

    def _check_feature_names_of(self, X: ArrayLike, *, reset: bool) -> None:
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True, ensure_2d=False)


def _refuse_tiny(block: np.ndarray[Any, Any]) -> None:
    """Squares of such values would round to 0, and every curve would look the same."""
    for channel in block.transpose(1, 0, 2):
        # The first curve nearly always settles it.
        if np.abs(channel[0]).max() < 1 / LARGEST_VALUE:
            largest = max(channel.max(), -channel.min())
            if 0 < largest < 1 / LARGEST_VALUE:
                raise ValueError(
                    f"The largest value in X is {largest:g}. Values below {1 / LARGEST_VALUE:g} "
                    "are too small to compute with: rescale the curves."
                )
