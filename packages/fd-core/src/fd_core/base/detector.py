"""The base class of outlier detectors."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.base.channels import ByChannel, FrozenChannel, side_by_side
from fd_core.base.contamination import cut_rule, offset_for
from fd_core.base.estimator import CurveEstimator
from fd_core.base.explanation import Explanations
from fd_core.base.reference import Assessment, BlockReference, Reference, worst_channel
from fd_core.data.curves import Curves, channel_of
from fd_core.data.grid import Grid
from fd_core.data.parameters import check_count
from fd_core.parallel import map_ranges

MAX_REFERENCE = 50_000
_VALUES_EXPLAINED = 1 << 20


class BaseDetector(OutlierMixin, CurveEstimator):
    """Scores any curve against a frozen reference.

    A subclass supplies `freeze` and `outlyingness` for one channel. Input checks, grids, channels,
    every form of `contamination`, `explain` and Dask arrays come from here.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Other Parameters
    ----------------
    max_reference : int
        Where a detector has it: a memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample, and of any chance in the method.

    Attributes
    ----------
    offset_ : float
        The score below which a curve is flagged.
    reference_ : BlockReference
        What `fit` froze.
    training_ : Assessment
        Outlyingness by kind, statistics and score of the reference curves. Each statistic is also
        an attribute, such as ``mbd_train_``.

    Examples
    --------
    >>> class HighMean(BaseDetector):
    ...     def freeze(self, X, grid):
    ...         return np.median(X)
    ...
    ...     def outlyingness(self, reference, X):
    ...         return {"level": (X.mean(axis=1) - reference) / 10}
    >>> HighMean(contamination="auto").fit_predict([[1, 2], [2, 3], [3, 1], [40, 50]])
    array([ 1,  1,  1, -1])
    """

    min_curves: ClassVar[int] = 3
    # Whether `fit` needs the curves in memory, so that a larger store is sampled for it.
    samples_reference: ClassVar[bool] = True

    # A subclass may make parameters of these two.
    max_reference: int = MAX_REFERENCE
    random_state: Seed = 0

    def __init__(self, *, contamination: Any = 0.1, argvals: ArrayLike | None = None) -> None:
        self.contamination = contamination
        self.argvals = argvals

    def freeze(self, X: FloatArray, grid: Grid) -> Any:
        """Learn whatever `outlyingness` needs to know of one channel.

        Parameters
        ----------
        X : ndarray of shape (n_curves, n_points)
            The training curves: finite, read-only, C-ordered float64.
        grid : Grid
            Their grid, which ascends.

        Returns
        -------
        object
            The reference. It must pickle.
        """
        raise NotImplementedError(f"{type(self).__name__} must define freeze(X, grid).")

    def outlyingness(self, reference: Any, X: FloatArray) -> Mapping[str, FloatArray] | Assessment:
        """Measure each curve against the reference.

        A curve's numbers must depend on that curve and `reference` alone. This need not be defined
        where `freeze` returns a `Reference`.

        Parameters
        ----------
        reference : object
            What `freeze` returned.
        X : ndarray of shape (n_curves, n_points)
            One channel of the curves.

        Returns
        -------
        dict of str to ndarray of shape (n_curves,), or Assessment
            For each kind of outlier: 0 if typical, above 1 if outlying.
        """
        if isinstance(reference, Reference):
            return reference.assess(X)
        raise NotImplementedError(f"{type(self).__name__} must define outlyingness(reference, X).")

    def freeze_channel(self, curves: Curves) -> Any:
        """Call `freeze`; a method that is a sum over blocks overrides this instead.

        Parameters
        ----------
        curves : Curves
            One channel of the training curves.

        Returns
        -------
        object
            The reference of that channel.
        """
        X = channel_of(curves.whole(), 0).view()
        X.flags.writeable = False
        return self.freeze(X, curves.grid)

    def freeze_channels(self, curves: Curves) -> tuple[BlockReference, Assessment]:
        """Learn all channels; a method that looks at them together overrides this.

        Parameters
        ----------
        curves : Curves
            The checked training curves.

        Returns
        -------
        tuple of BlockReference and Assessment
            The reference, and its assessment of `curves`.
        """
        return self.freeze_each_channel(curves)

    def freeze_each_channel(self, curves: Curves) -> tuple[ByChannel, Assessment]:
        """Call `freeze_channel` on every channel.

        Parameters
        ----------
        curves : Curves
            The checked training curves.

        Returns
        -------
        tuple of ByChannel and Assessment
            The reference, and its assessment of `curves`.
        """
        # A copy without the fitted state judges, so that a reference never refers to itself.
        judge = _unfitted(self).outlyingness
        channels, assessments = [], []
        for index in range(curves.n_channels):
            one = curves.channel(index)
            examples = _examples(one)
            identical = _all_equal(examples, examples[0]) and all(
                one.map(partial(_all_equal, curve=examples[0]))
            )
            with np.errstate(all="ignore" if identical else None):
                reference = self.freeze_channel(one)
            channel = FrozenChannel(reference, judge, examples, identical)
            channels.append(channel)
            if isinstance(reference, Reference) and reference.training is not None:
                known = reference.training
                assessments.append(channel.assess(one.whole()[:, 0], known) if identical else known)
            else:
                assessments.append(Assessment.join(one.map(ByChannel([channel]).assess)))
        return ByChannel(channels), side_by_side(assessments)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Freeze the curves as the reference, and set the cut.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted detector.
        """
        self._fit(X)
        return self

    def _fit(self, X: ArrayLike) -> Curves:
        rule = cut_rule(self.contamination)
        max_reference = check_count("max_reference", self.max_reference, self.min_curves)
        curves = frozen = self._training_curves(X, self.min_curves)
        if self.samples_reference and not curves.in_memory:
            frozen = curves.holding(curves.sample(max_reference, self.random_state))
        self.reference_, self.training_ = self.freeze_channels(frozen)
        scores = _checked_score(type(self).__name__, self.training_)
        self.offset_ = offset_for(rule, scores, self.reference_.own_fence)
        self._keep(curves)
        return curves

    def _keep(self, curves: Curves) -> None:
        """Set the attributes that show what was fitted."""
        for name, values in self.training_.statistics.items():
            setattr(self, f"{name}_train_", values)

    @property
    def channel_references_(self) -> list[Any]:
        """What `freeze` returned for each channel."""
        if not isinstance(self.reference_, ByChannel):
            raise AttributeError(f"{type(self).__name__} freezes all channels together.")
        return [channel.reference for channel in self.reference_.channels]

    def fit_assess(self, X: ArrayLike) -> Assessment:
        """Fit, and assess all of the same curves, even if the reference is a sample of them.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        Assessment
            Outlyingness by kind, statistics and scores.
        """
        saw_all = self._saw_all(self._fit(X))
        return self.training_ if saw_all else self.assess(X)

    def fit_predict(self, X: ArrayLike, y: object = None) -> IntArray:
        """Fit, and label the same curves.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_obs,)
            −1 for an outlier, else +1. Never lazy.
        """
        if self._saw_all(self._fit(X)):
            return _labels(self.training_.score - self.offset_)
        return np.asarray(self.predict(X))

    def _saw_all(self, curves: Curves) -> bool:
        return len(next(iter(self.training_.kinds.values()))) == curves.n_curves

    def score_samples(self, X: ArrayLike) -> FloatArray:
        """Score curves against the reference, each on its own.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        ndarray of shape (n_obs,)
            Higher for more normal curves. Lazy for a Dask array.
        """
        curves = self._new_curves(X)
        scores: FloatArray = curves.map_rows(partial(_score, type(self).__name__, self.reference_))
        return scores

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Give the score less `offset_`.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        ndarray of shape (n_obs,)
            Negative for outliers.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> IntArray:
        """Label curves by the fitted cut.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        ndarray of shape (n_obs,)
            −1 for an outlier, else +1.
        """
        return _labels(self.decision_function(X))

    def assess(self, X: ArrayLike) -> Assessment:
        """Compute all results in one pass over the curves.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        Assessment
            Outlyingness by kind, statistics and scores.
        """
        return Assessment.join(self._new_curves(X).map(self.reference_.assess))

    def statistics(self, X: ArrayLike) -> dict[str, FloatArray]:
        """Compute the method's published statistics.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        dict of str to ndarray
            By name, with a row for each curve; several channels get a column each.
        """
        return dict(self.assess(X).statistics)

    def explain(self, X: ArrayLike) -> Explanations:
        """Say how and where each curve departs most from the reference.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, in memory, memory-mapped or on Dask.

        Returns
        -------
        Explanations
            For each curve: the kind, the odd stretch, and the value at its oddest point beside the
            typical one.
        """
        curves = self._new_curves(X)
        return Explanations.join(curves.map(partial(_explain_block, self.reference_, self.grid_)))


def _unfitted(detector: BaseDetector) -> BaseDetector:
    twin = object.__new__(type(detector))
    twin.__dict__ = {key: value for key, value in vars(detector).items() if not key.endswith("_")}
    return twin


def _examples(curves: Curves) -> FloatArray:
    """Enough curves for a pointwise median, at a small part of the input's memory."""
    size = min(1024, max(curves.n_curves // 10, 32, 2**15 // curves.n_points))
    if curves.n_curves <= size:
        return curves.whole()[:, 0].copy()
    # Steps of the golden ratio cover the rows evenly without locking on to a weekly pattern.
    rows = (np.arange(size) * 0.6180339887498949 % 1 * curves.n_curves).astype(np.intp)
    return curves.take(rows)[:, 0]


def _all_equal(curves: FloatArray, curve: FloatArray) -> bool:
    return bool((curves[-1] == curve).all() and (curves == curve).all())


def _labels(decision: FloatArray) -> IntArray:
    return (1 - 2 * (decision < 0).astype(np.int8)).astype(np.intp)


def _score(name: str, reference: BlockReference, block: FloatArray) -> FloatArray:
    return _checked_score(name, reference.assess(block))


def _checked_score(name: str, assessment: Assessment) -> FloatArray:
    scores = assessment.score
    if np.isnan(scores).any():
        raise ValueError(f"{name} computed a score that is NaN, so it cannot judge these curves.")
    return scores


def _explain_block(reference: BlockReference, grid: Grid, block: FloatArray) -> Explanations:
    """`_explain` in ranges of rows, since it holds several arrays of their size."""
    cost = 4 * block[0].size
    step = max(1, _VALUES_EXPLAINED // block[0].size)
    parts = map_ranges(lambda rows: _explain(reference, grid, block[rows]), len(block), cost, step)
    return Explanations.join(parts)


def _explain(reference: BlockReference, grid: Grid, block: FloatArray) -> Explanations:
    assessment = reference.assess(block)
    by_kind = np.stack([worst_channel(u) for u in assessment.kinds.values()])
    names: NDArray[np.object_] = np.array(list(assessment.kinds), dtype=object)
    found = reference.locate(block, assessment)
    column, first, last = found.point, found.first, found.last
    if grid.descending:
        column, first, last = (len(grid.points) - 1 - at for at in (column, last, first))
    return Explanations(
        kind=names[by_kind.argmax(axis=0)] if found.kind is None else found.kind,
        outlyingness=by_kind.max(axis=0),
        channel=found.channel,
        column=column,
        where=grid.points[found.point],
        observed=block[np.arange(len(block)), found.channel, found.point],
        typical=found.typical,
        first=first,
        last=last,
        excess=found.excess,
    )
