"""This package's entries in the registry."""

from fd_core import Method, hookimpl


@hookimpl
def fdkit_methods() -> list[Method]:
    return []
