"""Pictures of outliers, methods, clusters and scores, on matplotlib.

Each function draws on `ax`, or on a new figure, and returns the axes: one, or an array if the
picture has several panels. A single `ax` is then divided among them.
"""

from fdkit.plot.clustering import choice, clusters
from fdkit.plot.curves import explain, outliers
from fdkit.plot.methods import boxplot, depthgram, diagnostic, msplot, muod, outliergram, tvdmss
from fdkit.plot.results import period, summary, timeline
from fdkit.plot.spectra import contributions, outlier_map
from fdkit.plot.strips import scores, threshold

__all__ = [
    "boxplot",
    "choice",
    "clusters",
    "contributions",
    "depthgram",
    "diagnostic",
    "explain",
    "msplot",
    "muod",
    "outlier_map",
    "outliergram",
    "outliers",
    "period",
    "scores",
    "summary",
    "threshold",
    "timeline",
    "tvdmss",
]
