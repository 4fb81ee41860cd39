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
from fd_core.testing import clusterer_rows, curve_rows, detector_rows, score_rows
from fd_core.testing.table import NotApplicable, Row, Subject, describe

_TABLES = {
    "detector": detector_rows.ROWS,
    "clusterer": clusterer_rows.ROWS,
    "thresholder": score_rows.ROWS,
    "transformer": curve_rows.ROWS,
}
# Many of scikit-learn's checks use two columns, which a method may rightly refuse.
_TOO_SHORT = re.compile(r"needs at least \d+ (points|values) a curve")
_SKLEARN_GUIDE = "See 'Developing scikit-learn estimators' in scikit-learn's manual."


@dataclass
class Report:
    """What `check_method` found, by the name of the check.

    Attributes
    ----------
    passed : list of str
    skipped : dict of str to str
        With the reason.
    failed : dict of str to str
        With what happened and what to change.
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
    """A method failed some checks; `report` has them all."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def check_method(method: Any, kind: str | None = None) -> Report:
    """Check a method against scikit-learn's conventions and fdkit's contract.

    A method that differs from a row of the contract by its very definition says so in a class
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
    subject = Subject(estimator, check_choice("kind", kind or _kind_of(estimator), _TABLES))
    report = Report(type(estimator).__name__)
    exceptions = dict(getattr(estimator, "contract_exceptions", {}))
    for row in _TABLES[subject.kind]:
        if row.name in exceptions:
            report.skipped[row.name] = f"declared: {exceptions.pop(row.name)}"
        elif row.needs_our_base and not subject.has_our_base:
            report.skipped[row.name] = "it does not derive from a base class of fdkit"
        else:
            _run(row, subject, report)
    if exceptions:
        names = ", ".join(row.name for row in _TABLES[subject.kind])
        report.failed["contract_exceptions"] = f"{list(exceptions)} name no row. Fix: use {names}."
    for name, status, problem in _scikit_learns_checks(subject):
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


def _run(row: Row, subject: Subject, report: Report) -> None:
    with warnings.catch_warnings(action="ignore"):
        if subject.has_our_base:  # such a warning means that NaN or infinity is about
            warnings.simplefilter("error", RuntimeWarning)
        try:
            row.run(subject)
        except NotApplicable as reason:
            report.skipped[row.name] = str(reason)
        except Exception as error:
            report.failed[row.name] = f"{describe(error)}\n  Fix: {row.advice}"
        else:
            report.passed.append(row.name)


def _scikit_learns_checks(subject: Subject) -> Iterator[tuple[str, str, str]]:
    """The name, status and problem of each."""
    # scikit-learn excuses its own IsolationForest and KMeans from these.
    weights = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    excused = {} if subject.has_our_base else dict.fromkeys(weights, "it may draw rows at random")
    excused |= getattr(subject.template, "expected_failed_checks", {})
    with warnings.catch_warnings(action="ignore"):
        try:
            results = check_estimator(
                subject.template,
                legacy=subject.kind != "thresholder",  # those checks take X for a table of features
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
