"""What thresholders promise."""

import pickle
from typing import Any

import numpy as np
from sklearn.base import clone

from fd_core.testing.table import (
    Checks,
    MethodUnderTest,
    agree,
    case,
    forms_of,
    pandas,
    refused,
    require,
)

CHECKS = Checks()


def _scores() -> Any:
    """Whole numbers with a right tail; the first five are outliers."""
    scores = np.round(1000 * np.random.default_rng(0).chisquare(4, 200))
    scores[:5] = [61_000, 64_000, 67_000, 70_000, 73_000]
    return scores


def _require_same(found: Any, expected: Any) -> None:
    require(agree(found.labels_, expected.labels_), "the labels differ")
    if getattr(expected, "thresh_", None) is not None:
        require(agree(found.thresh_, expected.thresh_), "thresh_ differs")


@CHECKS.for_any
def score_direction(method: MethodUnderTest) -> None:
    """Give high scores the label 1, and the others 0."""
    labels = np.asarray(method.new().fit(_scores()).labels_)
    require(labels.dtype.kind in "iu" and set(labels) <= {0, 1}, "labels_ must be integers 0 and 1")
    require(labels[:5].all(), "five scores far above the rest are not all flagged")
    require(not labels[_scores().argmin()], "the lowest score is flagged")


@CHECKS.for_any
def input_forms(method: MethodUnderTest) -> None:
    """Convert the scores to a vector of float64, and never write to them."""
    expected = method.new().fit(_scores()).labels_
    for name, form in (forms_of(_scores()) | {"one column": _scores()[:, None]}).items():
        with case(name):
            require(agree(method.new().fit(form).labels_, expected), "the labels differ")
            require(np.array_equal(np.ravel(form), _scores()), "the input was changed")


@CHECKS.for_any
def data_frames(method: MethodUnderTest) -> None:
    """Treat a Series or a DataFrame as its values, whatever its index."""
    series = pandas().Series(_scores(), index=np.arange(200)[::-1])
    for form in (series, series.to_frame()):
        _require_same(method.new().fit(form), method.new().fit(_scores()))


@CHECKS.for_any
def missing_values(method: MethodUnderTest) -> None:
    """Raise a ValueError for NaN and infinity."""
    for value in (np.nan, np.inf):
        rule = method.new().fit(_scores())
        for call in (rule.predict, rule.fit):
            with case(f"{call.__name__} with {value}"), refused():
                call(np.append(_scores(), value))


@CHECKS.for_any
def equal_scores(method: MethodUnderTest) -> None:
    """Flag nothing when all scores are equal, or there is just one."""
    for n in (1, 50):
        with case(f"{n} × the same score"):
            require(agree(method.new().fit(np.full(n, 2.5)).labels_, np.zeros(n)), "flagged")


@CHECKS.for_any
def awkward_scores(method: MethodUnderTest) -> None:
    """Guard against a spread of 0 and against very few scores; return None for no cut."""
    awkward = {
        "two scores": [1, 2],
        "three scores": [1, 2, 9],
        "nine in ten tied at the bottom": [0] * 90 + list(range(1, 11)),
        "nine in ten tied at the top": [11] * 90 + list(range(1, 11)),
        "one score of 1e9": [*_scores() / 1000, 1e9],
        "one score of −1e9": [*_scores() / 1000, -1e9],
    }
    for name, scores in awkward.items():
        with case(name):
            labels = method.new().fit(np.array(scores, np.float64)).labels_
            rising = np.diff(labels[np.argsort(scores)]) >= 0
            require(rising.all(), "a score is flagged though a higher one is not")


@CHECKS.for_any
def alone_or_in_a_batch(method: MethodUnderTest) -> None:
    """Let predict use the range and the cut of the fit, never those of the new scores."""
    scores = _scores()
    rule = method.new().fit(scores)
    labels = np.array(rule.labels_)
    require(agree(rule.predict(scores), labels), "predict differs from labels_")
    for row in np.argsort(scores)[[0, 100, *range(-30, 0)]]:
        with case("one score alone"):
            require(agree(rule.predict(scores[[row]]), labels[[row]]), "it gets another label")


@CHECKS.for_any
def shuffled(method: MethodUnderTest) -> None:
    """Do not let the cut depend on the order of the scores: sort them first."""
    order = np.random.default_rng(1).permutation(200)
    found, expected = method.new().fit(_scores()[order]), method.new().fit(_scores())
    found.labels_ = found.labels_[order.argsort()]
    _require_same(found, expected)


@CHECKS.for_any
def global_random_state(method: MethodUnderTest) -> None:
    """Draw from np.random.default_rng(self.random_state), and never call np.random.seed."""
    np.random.random()  # noqa: NPY002  (a state that no seed gives, so that reseeding shows)
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    method.new().fit(_scores())
    after = pickle.dumps(np.random.get_state())  # noqa: NPY002
    require(before == after, "NumPy's global random state was changed")


@CHECKS.for_any
def pickle_clone_and_refit(method: MethodUnderTest) -> None:
    """Do not store what a fit works out in a parameter, or reuse it in the next fit."""
    expected = method.new().fit(_scores())
    with case("after pickle"):
        labels = pickle.loads(pickle.dumps(expected)).predict(_scores())
        require(agree(labels, expected.labels_), "the labels differ")
    used = method.new().fit(_scores()[-20:])
    with case("after clone"):
        _require_same(clone(used).fit(_scores()), expected)
    with case("after a fit on other scores"):
        _require_same(used.fit(_scores()), expected)


@CHECKS.for_our_base
def units_and_columns(method: MethodUnderTest) -> None:
    """Override cut alone; the base class scales the scores and blends their columns."""
    scores, expected = _scores(), method.new().fit(_scores())
    same = {
        "scores × 2⁻³⁰": scores * 2.0**-30,
        "scores + 1e9": scores + 1e9,
        "a constant second column": np.column_stack([scores, np.ones(200)]),
    }
    for name, form in same.items():
        with case(name):
            _require_same(method.new().fit(form), expected)
