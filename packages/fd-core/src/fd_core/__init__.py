"""Kernels, depths, preprocessing, base classes and the registry of fdkit."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
