"""Segmenting a collection from a few strokes, and measuring what is found."""

from lookalike.segmentation.applying import segmenting as segmenting
from lookalike.segmentation.experts import rules as rules
from lookalike.segmentation.exports import objects_in_words as objects_in_words
from lookalike.segmentation.exports import overlay as overlay
from lookalike.segmentation.exports import share_in_words as share_in_words
from lookalike.segmentation.learning import Learned as Learned
from lookalike.segmentation.learning import Learner as Learner
from lookalike.segmentation.learning import first_choice as first_choice
from lookalike.segmentation.learning import require_two_classes as require_two_classes
from lookalike.segmentation.learning import strokes_key as strokes_key
from lookalike.segmentation.live_outlines import Piece as Piece
from lookalike.segmentation.live_outlines import outlining as outlining
from lookalike.segmentation.results import Segmentation as Segmentation
from lookalike.segmentation.results import Segmented as Segmented
from lookalike.segmentation.results import stored_segmentation as stored_segmentation
from lookalike.segmentation.segmenter import Choice as Choice
