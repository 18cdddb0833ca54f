"""Classifiers. Each is a function that fits some `Training`, and returns what can `predict`."""
