"""What detectors promise."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fd_core.testing import curve_checks, samples
from fd_core.testing.samples import N_CURVES, N_PLANTED, N_POINTS
from fd_core.testing.table import Checks, MethodUnderTest, case, require

CHECKS = Checks([*curve_checks.CHECKS, *curve_checks.LABEL_CHECKS])


def _with_each_cut(method: MethodUnderTest) -> Iterator[tuple[str, Any]]:
    for contamination in (0.1, "auto"):
        yield f"contamination={contamination!r}", method.new(contamination=contamination)


@CHECKS.for_any
def score_direction(method: MethodUnderTest) -> None:
    """Odd curves must get the label −1 and a low score_samples, so a high outlyingness."""
    X, detector = samples.planted(samples.ordinary()), method.new()
    labels = detector.fit_predict(X)
    require(set(labels) <= {-1, 1}, f"the labels are {np.unique(labels)}, not −1 and +1")
    if hasattr(detector, "score_samples"):
        scores = detector.score_samples(X)
        lower = scores[:N_PLANTED].max() < np.median(scores)
        require(lower, "raised, rough and spiked curves score no lower than the median curve")
    require((labels[:N_PLANTED] == -1).all(), "raised, rough and spiked curves are not flagged")


@CHECKS.for_our_base
def own_fence(method: MethodUnderTest) -> None:
    """Scale outlyingness so that ordinary curves stay below 1 and clear outliers exceed it."""
    X = samples.planted(samples.ordinary())
    _require_planted(method.new(contamination="auto").fit_predict(X))


@CHECKS.for_our_base
def zero_spread(method: MethodUnderTest) -> None:
    """Where a spread is 0, take it from the values that do vary, as fd_core.TukeyFence does."""
    for name, X in samples.degenerate().items():
        for cut, detector in _with_each_cut(method):
            with case(f"{name}, {cut}"):
                _require_planted(detector.fit_predict(X))


def _require_planted(labels: Any) -> None:
    found, others = (np.count_nonzero(part == -1) for part in np.split(labels, [N_PLANTED]))
    require(found == N_PLANTED, f"{found} of {N_PLANTED} planted outliers are flagged")
    n_others = N_CURVES - N_PLANTED
    require(others <= n_others / 4, f"{others} of {n_others} ordinary curves are flagged")


@CHECKS.for_our_base
def identical_curves(method: MethodUnderTest) -> None:
    """Let freeze and outlyingness run on copies of one curve without raising."""
    for cut, detector in _with_each_cut(method):
        with case(cut):
            require((detector.fit_predict(samples.copies_of(1)) == 1).all(), "copies are flagged")
            other = samples.planted(samples.ordinary())[:1]
            require(detector.predict(other) == -1, "a new, different curve is not flagged")


@CHECKS.for_our_base
def shifted_curve(method: MethodUnderTest) -> None:
    """Add a kind of outlyingness that sees a curve's level."""
    X = samples.ordinary()
    for cut, detector in _with_each_cut(method):
        labels = detector.fit(X).predict(np.add(X[:1], [[1000], [-1000]]))
        require((labels == -1).all(), f"a shift of 1,000 deviations is not flagged with {cut}")


@CHECKS.for_our_base
def farther_is_worse(method: MethodUnderTest) -> None:
    """Let outlyingness keep growing beyond the reference, as ranks do not."""
    X = samples.ordinary()
    near, far = method.new().fit(X).score_samples(np.add(X[:1], [[100], [1000]]))
    require(far < near, f"a shift of 1,000 deviations scores {far:g}, and one of 100 {near:g}")


@CHECKS.for_our_base
def channels_and_explanations(method: MethodUnderTest) -> None:
    """Keep what is learnt in the object that freeze returns, not on self: it runs per channel."""
    X = samples.planted(samples.ordinary())
    if method.template.takes_channels:
        X = np.stack([X, 1000 + samples.ordinary(seed=5)], axis=2)
    detector = method.new(contamination="auto")
    _require_planted(detector.fit(X).predict(X))
    for row, why in enumerate(detector.explain(X[:N_PLANTED])):
        require(why.channel == 0, "explain blames the channel without a fault")
        there = X.reshape(N_CURVES, N_POINTS, -1)[row, why.column, 0]
        require(why.observed == there, "explain reports a value that the curve does not have")
