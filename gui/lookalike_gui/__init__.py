"""Lookalike's window. Nothing in this package is public API."""
