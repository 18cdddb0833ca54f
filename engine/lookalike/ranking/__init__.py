"""Cues, re-rankers, and the methods that are made of them."""
