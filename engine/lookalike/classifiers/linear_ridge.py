"""BRIDGE"""

from lookalike.classifiers.ridge import fit_linear_ridge as fit_linear_ridge  # BRIDGE
