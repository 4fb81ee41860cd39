"""Compiled loops over curves, and the threaded drivers that several methods share.

A `NAME_kernel` takes arrays and fills the caller's buffers, without the GIL. It checks no input.
"""
