"""Representations: maps from a picture to a code, with a distance between codes.

`representation.py` has the protocol, `registry.py` has the table, and most other files hold one
representation each.
"""

from lookalike.representations.added import AddedEmbedding as AddedEmbedding
from lookalike.representations.input_shape import DEFAULT_SIDE as DEFAULT_SIDE
from lookalike.representations.input_shape import MAX_SIDE as MAX_SIDE
from lookalike.representations.input_shape import MIN_SIDE as MIN_SIDE
from lookalike.representations.mixtures import MAX_COMPONENTS as MAX_COMPONENTS
from lookalike.representations.mixtures import MAX_PATCHES as MAX_PATCHES
from lookalike.representations.mixtures import MIN_PATCHES as MIN_PATCHES
from lookalike.representations.projection import labels_digest as labels_digest
from lookalike.representations.registry import LEARNED as LEARNED
from lookalike.representations.registry import list_representations as list_representations
from lookalike.representations.registry import representations_for as representations_for
from lookalike.representations.registry import require_free_name as require_free_name
from lookalike.subspaces.subspace import DEFAULT_COMPONENTS as DEFAULT_COMPONENTS
from lookalike.subspaces.subspace import MAX_SUBSPACE_COMPONENTS as MAX_SUBSPACE_COMPONENTS
