"""A page for a colleague: what was found, in words and pictures, in one file that opens offline."""

from fdkit.report.clustering import clustering_report
from fdkit.report.detection import detection_report

__all__ = ["clustering_report", "detection_report"]
