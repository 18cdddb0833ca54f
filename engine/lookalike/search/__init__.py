"""Queries, rankings, and the one pipeline that leads from the first to the second."""
