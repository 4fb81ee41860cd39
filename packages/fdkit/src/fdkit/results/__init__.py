"""Findings as rows, files and summaries, and the objects that the library returns."""
