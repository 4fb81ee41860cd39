"""This package's entries in the registry."""

from fd_core import Method, hookimpl

_TRANSFORMERS = [
    ("bspline", "BSplineSmoother", "Smooths by penalised B-splines."),
    ("derivative", "Derivative", "Differentiates the smoothed curves."),
    ("fpca", "FPCA", "Scores on the functional principal components."),
    ("impute", "CurveImputer", "Fills gaps by interpolation along the grid."),
]


@hookimpl
def fdkit_methods() -> list[Method]:
    return [
        Method(name, "transformer", f"fd_core.preprocessing:{target}", summary)
        for name, target, summary in _TRANSFORMERS
    ]
