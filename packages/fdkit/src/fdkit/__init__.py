"""Find the odd curves and the groups in functional data."""

from fd_core.lazy import exports

__getattr__, __dir__, __all__ = exports(__name__, __file__)
