"""The default detector: several views of a curve, calibrated into one score."""

from fd_outlier.auto.detector import AutoDetector

__all__ = ["AutoDetector"]
