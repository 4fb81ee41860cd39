"""Run scikit-learn's checks and our contract on one method."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from fd_core.data.parameters import check_choice
from fd_core.registry import lookup, resolve
from fd_core.testing import clusterer_checks, curve_checks, detector_checks, score_checks
from fd_core.testing.table import Check, MethodUnderTest, NotApplicable, describe

_CHECKS = {
    "detector": detector_checks.CHECKS,
    "clusterer": clusterer_checks.CHECKS,
    "thresholder": score_checks.CHECKS,
    "transformer": curve_checks.CHECKS,
}
# Many of scikit-learn's checks use two columns, which a method may rightly refuse.
_TOO_SHORT = re.compile(r"needs at least \d+ (points|values) a curve")
_SKLEARN_GUIDE = "See 'Developing scikit-learn estimators' in scikit-learn's manual."


@dataclass
class Report:
    """What `check_method` found, by the name of the check.

    Attributes
    ----------
    method : str
        The name of the estimator's class.
    passed : list of str
        The checks that passed.
    skipped : dict of str to str
        With the reason.
    failed : dict of str to str
        With what happened and what to change.

    Examples
    --------
    >>> print(Report("MAD", passed=["shuffled"]))
    MAD: 1 passed, 0 skipped, 0 failed
    """

    method: str
    passed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        counts = (
            f"{len(self.passed)} passed, {len(self.skipped)} skipped, {len(self.failed)} failed"
        )
        failures = (f"- {name}: {problem}" for name, problem in self.failed.items())
        return "\n".join([f"{self.method}: {counts}", *failures])


class ContractError(AssertionError):
    """A method failed some checks.

    Parameters
    ----------
    report : Report
        The result of every check; kept as the attribute `report`.

    Examples
    --------
    >>> ContractError(Report("MAD", failed={"shuffled": "the cut moved"})).report.failed
    {'shuffled': 'the cut moved'}
    """

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def check_method(method: Any, kind: str | None = None) -> Report:
    """Check a method against scikit-learn's conventions and fdkit's contract.

    A method that differs from a check by its very definition says so in a class
    attribute, such as ``contract_exceptions = {"scale": "Its limit is in volts."}``.

    Parameters
    ----------
    method : str, estimator or its class
        A name in the registry, or any scikit-learn estimator. It is copied, never fitted.
    kind : {"detector", "clusterer", "thresholder", "transformer"}, optional
        Needed only where neither the registry nor the estimator's tags tell.

    Returns
    -------
    Report
        The checks that passed and those that were skipped.

    Raises
    ------
    ContractError
        An AssertionError that lists every failure, with what to change.

    Examples
    --------
    >>> "alone_or_in_a_batch" in check_method("impute").passed
    True
    """
    if isinstance(method, str):
        kind, method = lookup(method, kind).kind, resolve(method, kind)
    estimator = method() if isinstance(method, type) else method
    if not hasattr(estimator, "__sklearn_tags__"):
        raise TypeError(f"{estimator!r} must derive from scikit-learn's BaseEstimator.")
    tested = MethodUnderTest(estimator, check_choice("kind", kind or _kind_of(estimator), _CHECKS))
    report = Report(type(estimator).__name__)
    exceptions = dict(getattr(estimator, "contract_exceptions", {}))
    for check in _CHECKS[tested.kind]:
        if check.name in exceptions:
            report.skipped[check.name] = f"declared: {exceptions.pop(check.name)}"
        elif check.needs_our_base and not tested.has_our_base:
            report.skipped[check.name] = "it does not derive from a base class of fdkit"
        else:
            _run(check, tested, report)
    if exceptions:
        names = ", ".join(check.name for check in _CHECKS[tested.kind])
        report.failed["contract_exceptions"] = (
            f"{list(exceptions)} name no check. Fix: use {names}."
        )
    for name, status, problem in _scikit_learns_checks(tested):
        if status == "passed":
            report.passed.append(name)
        else:
            (report.failed if status == "failed" else report.skipped)[name] = problem
    if report.failed:
        raise ContractError(report)
    return report


def _kind_of(estimator: Any) -> str | None:
    if hasattr(estimator, "eval"):
        return "thresholder"
    kinds = {"outlier_detector": "detector", "clusterer": "clusterer"}
    otherwise = "transformer" if hasattr(estimator, "transform") else None
    return kinds.get(get_tags(estimator).estimator_type, otherwise)


def _run(check: Check, tested: MethodUnderTest, report: Report) -> None:
    with warnings.catch_warnings(action="ignore"):
        if tested.has_our_base:  # such a warning means that NaN or infinity is about
            warnings.simplefilter("error", RuntimeWarning)
        try:
            check.run(tested)
        except NotApplicable as reason:
            report.skipped[check.name] = str(reason)
        except Exception as error:
            report.failed[check.name] = f"{describe(error)}\n  Fix: {check.advice}"
        else:
            report.passed.append(check.name)


def _scikit_learns_checks(tested: MethodUnderTest) -> Iterator[tuple[str, str, str]]:
    """The name, status and problem of each."""
    # scikit-learn excuses its own IsolationForest and KMeans from these.
    weights = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    excused = {} if tested.has_our_base else dict.fromkeys(weights, "it may draw rows at random")
    excused |= getattr(tested.template, "expected_failed_checks", {})
    with warnings.catch_warnings(action="ignore"):
        try:
            results = check_estimator(
                tested.template,
                legacy=tested.kind != "thresholder",  # those checks take X for a table of features
                expected_failed_checks=excused,
                on_skip=None,
                on_fail=None,
            )
        except Exception as error:
            results = [{"check_name": "check_estimator", "status": "failed", "exception": error}]
    for result in results:
        status, cause = result["status"], result["exception"]
        problem = describe(cause) if cause else ""
        if status == "failed" and _TOO_SHORT.search(f"{cause} {cause.__cause__}"):
            status, problem = "skipped", "its curves have fewer points than the method needs"
        elif status == "failed":
            problem += f"\n  Fix: {_SKLEARN_GUIDE}"
        yield result["check_name"], status, problem
