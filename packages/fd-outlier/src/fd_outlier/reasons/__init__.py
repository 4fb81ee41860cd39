"""From a curve's residuals to the kind of its fault and the stretch that holds it."""

from fd_outlier.reasons.diagnosis import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
