"""Transformers that align curves which are out of step."""
