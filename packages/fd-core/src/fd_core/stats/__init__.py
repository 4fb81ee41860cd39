"""Robust scales, splines and conformal calibration."""
