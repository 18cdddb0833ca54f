"""Segmenting a collection from a few strokes, and measuring what is found."""
