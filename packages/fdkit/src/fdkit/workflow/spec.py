"""A method and the user's parameters for it."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from sklearn.utils import get_tags

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.estimator import CurveEstimator
from fd_core.registry import lookup, resolve
from fdkit.wording import listed, quoted


@dataclass(frozen=True)
class EstimatorSpec:
    """What it takes to make an estimator; `settings` are the user's own parameters."""

    name: str
    type: type[Any]
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, method: Any, kind: str, settings: Mapping[str, Any] | None = None) -> Self:
        """From a registered name, or from an estimator, whose changed parameters are kept."""
        if isinstance(method, str):
            spec = cls(lookup(method, kind).name, resolve(method, kind), settings or {})
        elif hasattr(method, "get_params") and not isinstance(method, type):
            defaults = inspect.signature(type(method)).parameters
            changed = {
                name: value
                for name, value in method.get_params(deep=False).items()
                if value is not defaults[name].default
            }
            spec = cls(type(method).__name__, type(method), {**changed, **(settings or {})})
        else:
            raise ValueError(f"A {kind} is a name or an estimator instance; got {method!r}.")
        for parameter in spec.settings:
            if not spec.takes(parameter):
                known = listed(spec.parameters, 20) or "none"
                raise ValueError(
                    f"{spec.name} has no parameter {quoted(parameter)}. It has: {known}."
                )
        return spec

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The default of each parameter."""
        return {name: p.default for name, p in inspect.signature(self.type).parameters.items()}

    @cached_property
    def allows_nan(self) -> bool:
        has_tags = hasattr(self.type, "__sklearn_tags__")
        return has_tags and bool(get_tags(self.make()).input_tags.allow_nan)

    def takes(self, parameter: str) -> bool:
        return parameter in self.parameters

    def make(self, **offered: Any) -> Any:
        """An instance, with those of `offered` that it takes, under the user's settings."""
        # A fixed seed gives the same answer for the same file.
        if self.parameters.get("random_state", 0) is None:
            offered = {"random_state": 0, **offered}
        taken = {name: value for name, value in offered.items() if self.takes(name)}
        return self.type(**taken | copy.deepcopy(dict(self.settings)))

    def shaped(self, X: FloatArray) -> FloatArray:
        """An estimator that knows nothing of curves gets the channels side by side."""
        return X if issubclass(self.type, CurveEstimator) else X.reshape(len(X), -1)


def split_settings(settings: Mapping[str, Any] | None) -> dict[str, dict[str, Any]]:
    """The method's own settings under "", and those written OWNER.NAME under each owner.

    Examples
    --------
    >>> split_settings({"factor": 3, "sparse-fpca.n-components": 2})
    {'': {'factor': 3}, 'sparsefpca': {'n_components': 2}}
    """
    found: dict[str, dict[str, Any]] = {"": {}}
    for name, value in (settings or {}).items():
        owner, _, parameter = name.rpartition(".")
        found.setdefault(owner_key(owner), {})[parameter.replace("-", "_")] = value
    return found


def owner_key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def rows_of(X: FloatArray, rows: IntArray) -> FloatArray:
    """The curves at these ascending rows, without a copy if they are all."""
    return X if len(rows) == len(X) else X[rows]
