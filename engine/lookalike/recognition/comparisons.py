"""Moved."""

from lookalike.recognition.results import kept_comparisons as kept_comparisons  # BRIDGE
