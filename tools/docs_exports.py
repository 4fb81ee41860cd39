"""What the API reference would get wrong from the source alone."""

import re
from importlib import import_module
from typing import Any

import griffe


class LazyExports(griffe.Extension):
    """A package's `__all__` is made at run time."""

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for module in (pkg, *pkg.modules.values()):
            if not module.is_alias and module.is_init_module:
                module.exports = list(getattr(import_module(module.path), "__all__", []))


class PlainChoices(griffe.Extension):
    """The first of `{"a", "b"}` would be shown as the default, whatever the signature says."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^(\w+ : )\{(.*)\}", r"\1\2", obj.docstring.value)
