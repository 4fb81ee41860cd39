"""Kernels, depths, preprocessing, base classes and the registry of fdkit."""

from fd_core.lazy import exports

__getattr__, __dir__, __all__ = exports(__name__, __file__)
