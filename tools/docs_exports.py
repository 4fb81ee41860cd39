"""Tell the API reference what a package exports, since its `__all__` is made at run time."""

from importlib import import_module
from typing import Any

import griffe


class LazyExports(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for module in (pkg, *pkg.modules.values()):
            if not module.is_alias and module.is_init_module:
                module.exports = list(getattr(import_module(module.path), "__all__", []))
