"""Compiled loops: arrays in, the caller's buffers out, without the GIL. Nothing here checks input."""
