"""A contract as a list of checks, and the method that it is run on."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone

from fd_core.base.estimator import CurveEstimator
from fd_core.base.thresholder import BaseThresholder


class NotApplicable(Exception):
    """The check says nothing about this method."""


class CheckFailed(Exception):
    """The method does not do what the check asks."""


@dataclass(frozen=True)
class MethodUnderTest:
    """An unfitted method under test."""

    template: Any
    kind: str

    @property
    def has_our_base(self) -> bool:
        return isinstance(self.template, CurveEstimator | BaseThresholder)

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.template.get_params(deep=False))

    def new(self, **changes: Any) -> Any:
        """A fresh, seeded copy. Changing a parameter that it lacks skips the check."""
        parameters = self.parameters
        for name in changes.keys() - parameters.keys():
            raise NotApplicable(f"it has no parameter {name}")
        if parameters.get("random_state", 0) is None:
            changes = {"random_state": 0} | changes
        return clone(self.template).set_params(**changes)

    def need(self, method: str) -> None:
        if not hasattr(self.template, method):
            raise NotApplicable(f"it has no {method}")


@dataclass(frozen=True)
class Check:
    """One promise. The docstring of `run` tells an author how to keep it."""

    run: Callable[[MethodUnderTest], None]
    needs_our_base: bool

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def advice(self) -> str:
        return " ".join((inspect.getdoc(self.run) or "").split())


class Checks(list[Check]):
    """Checks, added by decorating functions."""

    def for_any(self, run: Callable[[MethodUnderTest], None]) -> None:
        """A check that any estimator of the kind must meet."""
        self.append(Check(run, needs_our_base=False))

    def for_our_base(self, run: Callable[[MethodUnderTest], None]) -> None:
        """A check that is only asked of subclasses of our base classes."""
        self.append(Check(run, needs_our_base=True))


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise CheckFailed(otherwise)


def agree(found: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    """Whether two arrays are equal but for rounding, relative to the typical size."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    floor = tolerance * np.median(np.abs(expected))
    return found.shape == expected.shape and np.allclose(found, expected, tolerance, floor)


@contextmanager
def case(description: str) -> Iterator[None]:
    """Say which of a check's inputs went wrong."""
    try:
        yield
    except NotApplicable:
        raise
    except Exception as error:
        raise CheckFailed(f"{description}: {describe(error)}") from error


@contextmanager
def refused(*words: str) -> Iterator[None]:
    """The block must raise a ValueError whose message holds all `words`."""
    try:
        yield
    except ValueError as error:
        for word in words:
            require(word in str(error), f"the error {str(error)!r} does not mention {word!r}")
    else:
        raise CheckFailed("it was accepted, where a ValueError is due")


def describe(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, CheckFailed) else f"{type(error).__name__}: {text}"


def pandas() -> Any:
    try:
        return import_module("pandas")
    except ImportError:
        raise NotApplicable("pandas is not installed") from None


def forms_of(values: Any) -> dict[str, Any]:
    """Small whole numbers, in the forms in which users hold them."""
    read_only = values.copy()
    read_only.flags.writeable = False
    return {
        "float64": values.copy(),
        "integers": values.astype(np.int64),
        "float32": values.astype(np.float32),
        "lists": values.tolist(),
        "Fortran order": np.array(values, order="F"),
        "read-only": read_only,
        "strided": np.repeat(values, 2, axis=-1)[..., ::2],
    }
