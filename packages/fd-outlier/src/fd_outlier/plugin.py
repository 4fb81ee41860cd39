"""This package's entries in the registry."""

from fd_core import Method, hookimpl

_DETECTORS = {
    "auto": ("AutoDetector", "Several views in one score, at a set false-alarm rate."),
    "boxplot": ("BoxplotDetector", "Curves that leave the fence round the central band."),
    "depth": ("DepthDetector", "Plain depth as a score: band, h-modal, extremal and others."),
    "depthgram": ("DepthgramDetector", "Odd shape or size in a channel, or across channels."),
    "lrt": ("LRTOutlierDetector", "A bootstrap test of the distance from the trimmed mean."),
    "magnitude-shape": ("MagnitudeShapeDetector", "Distance from the pointwise mean and variance."),
    "msplot": ("MSPlotDetector", "Mean and variance of directional outlyingness."),
    "muod": ("MUODDetector", "Odd correlation, intercept or slope on the other curves."),
    "outliergram": ("OutliergramDetector", "Curves whose rank keeps changing, or far outside."),
    "pca": ("PCADetector", "Hotelling's T² and the Q residual of a robust PCA; for spectra."),
    "sparse": ("SparseDetector", "Curves with a few readings each, judged on those alone."),
    "tvdmss": ("TVDMSSDetector", "Odd moves from point to point, or far outside."),
}


@hookimpl
def fdkit_methods() -> list[Method]:
    return [
        Method(name, "detector", f"fd_outlier:{target}", summary)
        for name, (target, summary) in _DETECTORS.items()
    ]
