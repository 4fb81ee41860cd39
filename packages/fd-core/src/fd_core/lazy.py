"""Exports that load on first use, so that listing methods imports no numerical library."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def exports(
    package: str, init_file: str
) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from the imports of `__init__.pyi`."""
    origins = {
        alias.name: "." * statement.level + (statement.module or "")
        for statement in ast.parse(Path(init_file).with_suffix(".pyi").read_bytes()).body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def load(name: str) -> object:
        if name not in origins:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if origins[name] == ".":
            return import_module(f"{package}.{name}")
        value = getattr(import_module(origins[name], package), name)
        setattr(sys.modules[package], name, value)
        return value

    return load, lambda: sorted(origins), sorted(origins)
