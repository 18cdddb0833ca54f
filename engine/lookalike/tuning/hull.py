"""The hull over a set of curves (Vasconcelos, Fig. 1)."""

import numpy as np
from scipy.spatial import ConvexHull

from lookalike.images.pixels import Array


def upper_hull(curves: Array) -> tuple[Array, Array]:
    """Dimensions (from 1) and values of the corners of the least concave curve above all these."""
    top = curves.max(axis=0)
    dimensions = np.arange(1, len(top) + 1)
    # Two feet below the ends leave only the upper side open, and give a flat curve an area.
    feet = [(1, top.min() - 1), (len(top), top.min() - 1)]
    vertices = ConvexHull(np.vstack([np.column_stack([dimensions, top]), feet])).vertices
    corners = np.sort(vertices[vertices < len(top)])
    return dimensions[corners], top[corners]
