"""Judge each period of a log by the curve that its date and its covariates lead one to expect."""

from fd_outlier.context.detector import ContextDetector
from fd_outlier.context.result import ContextResult, Episode

__all__ = ["ContextDetector", "ContextResult", "Episode"]
