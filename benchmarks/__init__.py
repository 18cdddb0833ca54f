"""Measurements on public data; docs/benchmarks.md has the commands and the figures."""
