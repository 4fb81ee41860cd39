"""Checks of parameter values, with errors that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from fd_core.arrays import Seed


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, ends: str = "[]"
) -> float:
    """`value` as a finite float between `low` and `high`; a round bracket excludes that end."""
    if isinstance(value, float | Real) and not isinstance(value, bool):
        number = float(value)
        above = number > low if ends[0] == "(" else number >= low
        below = number < high if ends[1] == ")" else number <= high
        if above and below and math.isfinite(number):
            return number
    allowed = f"in {ends[0]}{low:g}, {high:g}{ends[1]}"
    if high == math.inf:
        allowed = f"{'above' if ends[0] == '(' else 'of at least'} {low:g}"
    raise ValueError(f"{name} must be a number {allowed}; got {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    if isinstance(value, int | Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """`value` if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from any form of `random_state`; NumPy's global state is never used."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_count("random_state", random_state, 0))


def column_labels(X: object) -> list[Any] | None:
    """The column labels of a data frame, of whatever type."""
    # The `columns` of an Arrow table are its data.
    columns = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    return None if columns is None else list(columns)
