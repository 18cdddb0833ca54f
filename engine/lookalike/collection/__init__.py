"""Scan a folder, keep its index current, and search it."""
