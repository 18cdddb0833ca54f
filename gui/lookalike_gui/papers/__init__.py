"""The Papers workspace: every figure and table of both papers, made from the open collection."""
