"""What detectors, clusterers and transformers all promise."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from fd_core.testing import samples
from fd_core.testing.samples import N_POINTS
from fd_core.testing.table import (
    Checks,
    MethodUnderTest,
    NotApplicable,
    agree,
    case,
    forms_of,
    pandas,
    refused,
    require,
)

CHECKS = Checks()
LABEL_CHECKS = Checks()

_OUTPUTS = ("score_samples", "decision_function", "predict_proba", "transform", "predict")
# These are not meant to change what a method finds in a small array.
_INERT = {"random_state", "verbose", "n_jobs", "copy", "max_reference"}


def _data(method: MethodUnderTest) -> Any:
    if method.kind == "clusterer":
        return samples.three_groups()
    return samples.planted(samples.ordinary())


def _fit(method: MethodUnderTest, estimator: Any, X: Any) -> Any:
    """The labels of `X`, or its transform."""
    fit = estimator.fit_transform if method.kind == "transformer" else estimator.fit_predict
    return np.asarray(fit(X))


def _outputs(estimator: Any, X: Any) -> dict[str, Any]:
    return {name: getattr(estimator, name)(X) for name in _OUTPUTS if hasattr(estimator, name)}


def _results(method: MethodUnderTest, X: Any, **changes: Any) -> dict[str, Any]:
    estimator = method.new(**changes)
    return {"the fit": _fit(method, estimator, X)} | _outputs(estimator, X)


def _require_same(found: dict[str, Any], expected: dict[str, Any], tolerance: float = 1e-9) -> None:
    for name in found:
        require(agree(found[name], expected[name], tolerance), f"the result of {name} differs")


def _require_finite(results: dict[str, Any]) -> None:
    for name, values in results.items():
        require(np.isfinite(values).all(), f"the result of {name} holds NaN or infinity")


def same_labels(method: MethodUnderTest, found: Any, expected: Any) -> bool:
    """Clusters may be numbered in any order."""
    if method.kind == "clusterer":
        return agree(found[:, None] == found, expected[:, None] == expected)
    return agree(found, expected)


@CHECKS.for_any
def input_forms(method: MethodUnderTest) -> None:
    """Convert the input to float64, and never write to it."""
    X = np.round(1000 * _data(method))
    expected = _results(method, X.copy())
    for name, form in forms_of(X).items():
        with case(name):
            # scikit-learn's own estimators compute in the precision that they are given.
            _require_same(_results(method, form), expected, 1e-9 if method.has_our_base else 1e-3)
            require(np.array_equal(form, X), "the input was changed")


@CHECKS.for_any
def data_frames(method: MethodUnderTest) -> None:
    """Treat a DataFrame as its values, and refuse columns in another order after the fit."""
    X = _data(method)
    named = pandas().DataFrame(X).add_prefix("t")
    for frame in [named, pandas().DataFrame(X)][: 1 + method.has_our_base]:
        _require_same(_results(method, frame), _results(method, X), 1e-7)
        fitted = method.new().fit(frame)
        for name in _outputs(fitted, frame):
            with case(f"{name} with the columns reversed"), refused():
                getattr(fitted, name)(frame.iloc[:, ::-1])


@CHECKS.for_any
def missing_values(method: MethodUnderTest) -> None:
    """Raise a ValueError for NaN and infinity, or declare the tag allow_nan and cope with NaN."""
    takes_nan = get_tags(method.template).input_tags.allow_nan
    words = ("row 7", "column 5", "CurveImputer") * method.has_our_base
    fitted = method.new().fit(_data(method))
    for value in (np.nan, np.inf):
        X = _data(method)
        X[[7, 9], [5, 2]] = value
        if takes_nan and np.isnan(value):
            with case("NaN, which its tags allow"):
                found = _results(method, X)
                if method.has_our_base:  # others may pass NaN on, as StandardScaler does
                    _require_finite(found)
        elif method.has_our_base or not takes_nan:
            for name in (*_outputs(fitted, X[:2]), "fit"):
                with case(f"{name} with {value}"), refused(*words):
                    getattr(fitted, name)(X)


@CHECKS.for_any
def training_curves(method: MethodUnderTest) -> None:
    """Compute the results of the fit by the same code as those of new curves."""
    later = "transform" if method.kind == "transformer" else "predict"
    method.need(later)
    for name, X in {"plain curves": samples.ordinary(), **samples.degenerate()}.items():
        with case(name):
            estimator = method.new()
            fitted = _fit(method, estimator, X)
            require(agree(getattr(estimator, later)(X), fitted), f"{later} differs from the fit")
            if method.kind != "transformer":
                require(agree(getattr(estimator, "labels_", fitted), fitted), "labels_ differs")


@CHECKS.for_any
def alone_or_in_a_batch(method: MethodUnderTest) -> None:
    """Judge each curve by what the fit froze: take no mean, rank or scale from the batch."""
    fitted = method.new().fit(_data(method))
    new = samples.planted(samples.ordinary(seed=5))
    together = _outputs(fitted, new)
    for row in (0, 10, 20):
        for copies in (1, 100):
            with case(f"{copies} × one curve, against the same among others"):
                rows = [row] * copies
                expected = {name: values[rows] for name, values in together.items()}
                _require_same(_outputs(fitted, new[rows]), expected, 1e-7)


@CHECKS.for_any
def pickle_clone_and_threads(method: MethodUnderTest) -> None:
    """Keep lambdas and open resources out of the fitted state, change that state only in fit,
    and draw random numbers from random_state alone."""
    X = _data(method)
    fitted = method.new().fit(X)
    expected = _outputs(fitted, X)
    with case("after pickle"):
        _require_same(_outputs(pickle.loads(pickle.dumps(fitted)), X), expected)
    with case("after clone"):
        _require_same(_outputs(clone(fitted).fit(X), X), expected)
    with case("after a fit on other curves"):
        _require_same(_outputs(method.new().fit(samples.ordinary(seed=5)).fit(X), X), expected)
    with case("from several threads"), ThreadPoolExecutor(3) as pool:
        for found in pool.map(_outputs, [fitted] * 6, [X] * 6):
            _require_same(found, expected)


@CHECKS.for_any
def finite_results(method: MethodUnderTest) -> None:
    """Guard every division by a spread, which may be 0; fd_core.TukeyFence does."""
    for name, X in {"one flat curve": samples.with_flat_curve(), **samples.degenerate()}.items():
        with case(name):
            _require_finite(_results(method, X))


@CHECKS.for_our_base
def huge_values(method: MethodUnderTest) -> None:
    """Raise a ValueError for values too large to compute with, or compute with them."""
    X = _data(method)
    with suppress(ValueError):
        found = _results(method, X * 1e150)
        _require_finite(found)
        if method.kind != "transformer":
            expected = _fit(method, method.new(), X)
            require(same_labels(method, found["the fit"], expected), "the labels differ")


@CHECKS.for_our_base
def too_little_data(method: MethodUnderTest) -> None:
    """Set the class attributes min_curves and min_points to the least that the method needs."""
    X = _data(method)[::-1]
    for part in (X[:1], X[:2], X[:3], X[:4], X[:, :1], X[:, :2], X[:, :3]):
        with case(f"{len(part)} curves of {part.shape[1]} points"):
            try:
                _require_finite(_results(method, part))
            except ValueError as error:
                named = re.search(r"(at least|>=) ?\d|n_clusters=\d", str(error))
                require(named, f"the error {str(error)!r} does not say how many are needed")


@CHECKS.for_our_base
def grids(method: MethodUnderTest) -> None:
    """Take positions and weights from the Grid that you are given, which always ascends."""
    X = _data(method)
    uneven = 4000 + 10 * np.arange(N_POINTS) ** 1.5
    expected = _results(method, X, argvals=uneven)
    _require_finite(expected)
    found = _results(method, X[:, ::-1], argvals=uneven[::-1])
    for name, values in found.items():
        flipped = np.flip(values, -1) if np.shape(values) == X.shape else values
        same = agree(values, expected[name]) or agree(flipped, expected[name])
        require(same, f"the result of {name} differs on the same grid in descending order")


@CHECKS.for_our_base
def faulty_grids(method: MethodUnderTest) -> None:
    """Leave argvals as it is in __init__; the base class checks it in fit."""
    even = np.arange(N_POINTS, dtype=np.float64)
    faults = {
        "repeats": even.clip(1),
        "NaN": np.where(even == 3, np.nan, even),
        "order": np.roll(even, 3),
        "length": even[1:],
    }
    for word, argvals in faults.items():
        with case(f"a grid with a fault ({word})"), refused(word):
            method.new(argvals=argvals).fit(_data(method))


@CHECKS.for_our_base
def parameters_matter(method: MethodUnderTest) -> None:
    """Use every numeric or boolean parameter, or remove it."""
    tried = {
        name: _far_from(value)
        for name, value in method.parameters.items()
        if isinstance(value, int | float) and name not in _INERT
    }
    if not tried:
        raise NotApplicable("it has no numeric parameters")
    # In noise an iterative method has far to go, so its limits and its starts show.
    noise = np.random.default_rng(0).normal(size=(600, N_POINTS))
    cases = [(X, _results(method, X)) for X in (_data(method), samples.ordinary(), noise)]
    for name, values in tried.items():
        changes = (_changes(method, X, usual, {name: v}) for X, usual in cases for v in values)
        require(any(changes), f"{name}={values} all give the results of the value that it had")


def _far_from(value: float) -> list[float]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [1, 2, 10 * value + 1]
    return [value / 10, 1.9 * value, 10 * value, 0.5, 1e6 * value]


def _changes(
    method: MethodUnderTest, X: Any, usual: dict[str, Any], change: dict[str, float]
) -> bool:
    try:
        found = _results(method, X, **change)
    except ValueError:  # not a value that the parameter may take
        return False
    return not all(agree(found[name], usual[name]) for name in usual)


def _require_labels_survive(method: MethodUnderTest, factor: float, offset: float) -> None:
    X = _data(method)
    cuts: list[dict[str, Any]] = [{"contamination": 0.1}, {"contamination": "auto"}]
    for cut in cuts if method.kind == "detector" else [{}]:
        expected, found = (_fit(method, method.new(**cut), Y) for Y in (X, X * factor + offset))
        same = same_labels(method, found, expected)
        require(same, f"X × {factor:g} + {offset:g} has other labels")


@LABEL_CHECKS.for_our_base
def scale(method: MethodUnderTest) -> None:
    """Compare with spreads of the data, never with a fixed number such as 1e-8."""
    _require_labels_survive(method, 1e-9, 0)
    _require_labels_survive(method, 1e9, 0)


@LABEL_CHECKS.for_our_base
def offset(method: MethodUnderTest) -> None:
    """Subtract a centre before squaring or multiplying values."""
    _require_labels_survive(method, 1, 1e9)
