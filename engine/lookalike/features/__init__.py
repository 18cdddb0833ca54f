"""Extractors, each of which turns a picture into an array of features."""
