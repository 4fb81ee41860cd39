"""Clusterers that compare curves by shape, and tolerate shifts in time."""
