"""The published detectors, one a file."""
