"""Keeping a collection's index current: scan its folder, match the files, and model what is new."""
