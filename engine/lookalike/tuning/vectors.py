"""Moved."""

from lookalike.tuning.sweep import nested_scores as nested_scores  # BRIDGE
from lookalike.tuning.sweep import principal_subspace

PrincipalCoordinates = principal_subspace
