"""The base class of thresholders."""

import math
import warnings
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from fd_core.arrays import FloatArray, IntArray
from fd_core.data.parameters import column_labels
from fd_core.data.scores import Blend, MinMax, as_scores, check_finite

NO_CUT = math.nextafter(1.0, math.inf)


class BaseThresholder(BaseEstimator):
    """Turns outlier scores, higher for odder observations, into labels: 1 for an outlier, else 0.

    A subclass supplies `cut`. Input checks, scaling, the reduction of several columns of
    scores to one, and `predict` come from here.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Those of the training scores.
    dscores_ : ndarray of shape (n,)
        The training scores, scaled to run from 0 to 1.
    thresh_ : float
        The cut on that scale: scores at or above it are flagged. Above 1 if none is.
    threshold_ : float
        The same cut in the scores' own units; for several columns, in those of their blend.
    n_features_in_ : int
        Columns of scores.

    Examples
    --------
    >>> class UpperHalf(BaseThresholder):
    ...     def cut(self, scores):
    ...         return 0.5
    >>> rule = UpperHalf().fit([10, 11, 12, 30])
    >>> rule.labels_, rule.threshold_, rule.predict([25])
    (array([0, 0, 0, 1]), 20.0, array([1]))
    """

    def cut(self, scores: FloatArray) -> float | None:
        """Find the cut; each rule defines this.

        Parameters
        ----------
        scores : ndarray of shape (n,)
            Read-only, in the user's order, with minimum 0 and maximum 1.

        Returns
        -------
        float or None
            The least value to flag, or None to flag nothing.
        """
        raise NotImplementedError(f"{type(self).__name__} must define cut(scores).")

    def fit(self, scores: ArrayLike, y: object = None) -> Self:
        """Find the cut, and warn if it flags more than half of the scores.

        Parameters
        ----------
        scores : array-like of shape (n,) or (n, d)
            Outlier scores, higher for odder observations. Several columns are blended into one.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted rule.
        """
        return self.fit_quietly(scores)._warn_of_majority()

    def eval(self, scores: ArrayLike) -> IntArray:
        """Fit, and label the same scores.

        Parameters
        ----------
        scores : array-like of shape (n,) or (n, d)
            Outlier scores, higher for odder observations. Several columns are blended into one.

        Returns
        -------
        ndarray of shape (n,)
            1 for an outlier, else 0.
        """
        return self.fit_quietly(scores)._warn_of_majority().labels_

    def fit_quietly(self, scores: ArrayLike) -> Self:
        """Fit without the warning, for a caller that deals with a flagged majority itself.

        Parameters
        ----------
        scores : array-like of shape (n,) or (n, d)
            Outlier scores, higher for odder observations. Several columns are blended into one.

        Returns
        -------
        self
            The fitted rule.
        """
        values = as_scores(scores)
        blend = Blend.of(values) if values.ndim == 2 else None
        column = blend(values) if blend else values
        scale = MinMax.of(column)
        scaled = scale(column)
        self.thresh_ = NO_CUT if scale.constant else self._checked_cut(scaled)
        self.dscores_ = scaled
        self.labels_: IntArray = (scaled >= self.thresh_).astype(np.intp)
        self.n_features_in_ = values.size // len(values)
        self._blend, self._scale, self._columns = blend, scale, column_labels(scores)
        return self

    def predict(self, scores: ArrayLike) -> IntArray:
        """Label new scores by the fitted cut, each on its own.

        Parameters
        ----------
        scores : array-like of shape (n,) or (n, d)
            Outlier scores, higher for odder observations. Several columns are blended into one.

        Returns
        -------
        ndarray of shape (n,)
            1 for an outlier, else 0.
        """
        if not hasattr(self, "thresh_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        values = as_scores(scores)
        if (width := values.size // len(values)) != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input, one for each column of scores."
            )
        if self._blend and self._columns and column_labels(scores) not in (None, self._columns):
            raise ValueError(f"The columns of scores must be {self._columns}, in that order.")
        check_finite(values)
        with np.errstate(over="ignore"):
            scaled = self._scale(self._blend(values) if self._blend else values)
        return (scaled >= self.thresh_).astype(np.intp)

    @property
    def threshold_(self) -> float:
        """The cut, in the scores' own units."""
        return self._scale.least_reaching(self.thresh_)

    def _checked_cut(self, scaled: FloatArray) -> float:
        frozen = scaled.view()
        frozen.flags.writeable = False
        cut = self.cut(frozen)
        if cut is None or (isinstance(cut, float | Real) and cut > -math.inf):
            return NO_CUT if cut is None or cut == math.inf else float(cut)
        raise ValueError(f"{type(self).__name__}.cut must return a number or None; got {cut!r}.")

    def _warn_of_majority(self) -> Self:
        n_flagged, n = np.count_nonzero(self.labels_), len(self.labels_)
        if 2 * n_flagged > n:
            warnings.warn(
                f"{type(self).__name__} flags {n_flagged} of {n} scores, so it does not suit them. "
                "Try TAIL, or ZSCORE(factor=3), which never flags more than a tenth.",
                UserWarning,
                stacklevel=3,
            )
        return self
