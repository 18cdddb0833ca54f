"""Gauss mixtures: arrays in, arrays out.

Samples are columns, (n_dimensions, n_samples), so that work across components runs along
contiguous memory.
"""
