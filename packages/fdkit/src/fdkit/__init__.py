"""Find the odd curves and the groups in functional data."""

from importlib import import_module

import lazy_loader

_own, _, _OWN_NAMES = lazy_loader.attach(
    __name__,
    submodules=["plot"],
    submod_attrs={
        "api.cluster": ["cluster"],
        "api.detect": ["detect"],
        "api.monitor": ["monitor"],
        "api.threshold": ["threshold"],
        "io.options": ["InputError"],
        "io.read": ["read_curves", "read_fleet"],
        "io.table": ["CurveTable"],
        "results.result": ["DetectionResult", "Result"],
    },
)
# Their public names are ours too. The last two import NumPy, so they are searched last.
_PARTS = (
    "fd_core",
    "fd_outlier",
    "fd_cluster",
    "fd_thresh",
    "fd_core.preprocessing",
    "fd_core.testing",
    "fd_core.datasets",
    "fd_core.depth",
)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("fdkit")
    if name == "__all__":
        return __dir__()
    if name not in _OWN_NAMES and not name.startswith("_"):
        for part in map(import_module, _PARTS):
            if name in part.__all__:
                return getattr(part, name)
    return _own(name)


def __dir__() -> list[str]:
    return sorted({*_OWN_NAMES, *(name for part in _PARTS for name in import_module(part).__all__)})
