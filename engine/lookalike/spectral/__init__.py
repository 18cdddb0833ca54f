"""Filters, and the histograms of their responses (Liu, Srivastava and Wang, section III-A)."""
