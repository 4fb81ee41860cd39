"""Pictures of outliers, methods, clusters and scores, on matplotlib.

Each function draws on `ax`, or on a new figure, and returns the axes: one, or an array if the
picture has several panels. A single `ax` is then divided among them.
"""

from fdkit.plot.curves import explain, outliers
from fdkit.plot.cuts import scores, threshold
from fdkit.plot.groups import choice, clusters
from fdkit.plot.methods import boxplot, depthgram, diagnostic, msplot, muod, outliergram, tvdmss

__all__ = [
    "boxplot",
    "choice",
    "clusters",
    "depthgram",
    "diagnostic",
    "explain",
    "msplot",
    "muod",
    "outliergram",
    "outliers",
    "scores",
    "threshold",
    "tvdmss",
]
