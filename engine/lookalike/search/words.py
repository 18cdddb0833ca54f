"""Searching by a description, alone or beside example images."""

from collections.abc import Sequence

import numpy as np
import scipy  # its submodules load on first use

from lookalike.images.pixels import Array
from lookalike.items.listing import Listing
from lookalike.jobs import Progress
from lookalike.representations.text_aligned import TextAlignedEmbedding
from lookalike.search.rerankers import AGAINST
from lookalike.search.searcher import Searcher
from lookalike.store.features import MatrixSpec


def word_scores(searcher: Searcher, listing: Listing, text: str, progress: Progress) -> Array:
    """Return each row's cosine with a text. Pictures are embedded when this is first asked."""
    cue = TextAlignedEmbedding()
    descriptor = cue.describe_text(text)  # first, so that a mistake costs no embedding
    spec = MatrixSpec(cue, cue, 3)
    [matrix] = searcher.store.matrices([spec], listing, progress, is_whole=searcher.lasting)
    return np.asarray(-cue.scan(descriptor, matrix), np.float64)


def with_words(cosines: Array, liked: Array | None, disliked: Sequence[Array]) -> Array:
    """Add the words' standard scores to the examples' normal scores, which go by rank alone."""
    if liked is None and not disliked:
        return cosines
    total = (cosines - cosines.mean()) / (cosines.std() or 1)
    if liked is not None:
        total += _normal_scores(liked)
    return np.asarray(total - sum(AGAINST / len(disliked) * _normal_scores(s) for s in disliked))


def _normal_scores(scores: Array) -> Array:
    ranks = np.argsort(np.argsort(scores, kind="stable"))
    return np.asarray(scipy.special.ndtri((ranks + 0.5) / len(ranks)))
