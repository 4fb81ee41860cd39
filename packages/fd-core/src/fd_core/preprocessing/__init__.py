"""Transformers that smooth, differentiate, complete and reduce curves."""

from fd_core.lazy import exports

__getattr__, __dir__, __all__ = exports(__name__, __file__)
