"""Compiled loops: arrays in, the caller's buffers out, without the GIL. They check no input."""
