"""Checks for authors of methods. They need neither pytest nor pandas."""

from fd_core.lazy import exports

__getattr__, __dir__, __all__ = exports(__name__, __file__)
