"""A method and its parameters, as the command line names them."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.base.estimator import CurveEstimator
from fd_core.registry import lookup, resolve
from fdkit.wording import listed, quoted


@dataclass(frozen=True)
class Recipe:
    """What it takes to make an estimator; `settings` are the user's own parameters."""

    name: str
    type: type[Any]
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, kind: str, settings: Mapping[str, Any] | None = None) -> Self:
        recipe = cls(lookup(name, kind).name, resolve(name, kind), settings or {})
        for parameter in recipe.settings:
            if not recipe.takes(parameter):
                known = listed(recipe.parameters, 20) or "none"
                raise ValueError(
                    f"{recipe.name} has no parameter {quoted(parameter)}. It has: {known}."
                )
        return recipe

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.type).parameters

    def takes(self, parameter: str) -> bool:
        return parameter in self.parameters

    def arguments(self, **offered: Any) -> dict[str, Any]:
        """Those of `offered` that the method takes, under the user's settings."""
        # A fixed seed gives the same answer for the same file.
        if self.takes("random_state") and self.parameters["random_state"].default is None:
            offered = {"random_state": 0, **offered}
        return {key: value for key, value in offered.items() if self.takes(key)} | {**self.settings}

    def make(self, **offered: Any) -> Any:
        return self.type(**self.arguments(**offered))

    def shaped(self, X: FloatArray) -> FloatArray:
        """An estimator that knows nothing of curves gets the channels side by side."""
        return X if issubclass(self.type, CurveEstimator) else X.reshape(len(X), -1)


def rows_of(X: FloatArray, rows: np.ndarray[Any, Any]) -> FloatArray:
    """The curves at these ascending rows, without a copy if they are all."""
    return X if len(rows) == len(X) else X[rows]
