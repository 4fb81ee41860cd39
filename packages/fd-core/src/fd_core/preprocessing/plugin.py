"""This package's entries in the registry."""

from fd_core.registry import Method, hookimpl

_TRANSFORMERS = [
    ("bspline", "BSplineSmoother", "Smooths by penalised B-splines."),
    ("derivative", "Derivative", "Differentiates the smoothed curves."),
    ("elastic", "ElasticRegistration", "Aligns peaks and troughs by warping time."),
    ("fpca", "FPCA", "Scores on the functional principal components."),
    ("impute", "CurveImputer", "Fills gaps by interpolation along the grid."),
    ("msc", "MSC", "Undoes each spectrum's offset and gain against the mean spectrum."),
    ("shift", "ShiftRegistration", "Aligns curves by moving each along the grid."),
    ("snv", "SNV", "Scales each spectrum to mean 0 and standard deviation 1."),
    ("sparse-fpca", "SparseFPCA", "Principal component scores from a few readings a curve."),
]


@hookimpl
def fdkit_methods() -> list[Method]:
    return [
        Method(name, "transformer", f"fd_core.preprocessing:{target}", summary)
        for name, target, summary in _TRANSFORMERS
    ]
