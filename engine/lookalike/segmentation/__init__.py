"""Segmenting a collection from a few strokes, and measuring what is found."""

from lookalike.segmentation.applying import segmenting as segmenting
from lookalike.segmentation.experts import rule_problem as rule_problem
from lookalike.segmentation.experts import rules as rules
from lookalike.segmentation.exports import objects_in_words as objects_in_words
from lookalike.segmentation.exports import overlay as overlay
from lookalike.segmentation.exports import share_in_words as share_in_words
from lookalike.segmentation.results import Segmentation as Segmentation
from lookalike.segmentation.results import Segmented as Segmented
from lookalike.segmentation.results import stored_segmentation as stored_segmentation
from lookalike.segmentation.segmenter import Piece as Piece
from lookalike.segmentation.segmenter import Segmenter as Segmenter
from lookalike.segmentation.segmenter import SegmentOptions as SegmentOptions
from lookalike.segmentation.training import Trainer as Trainer
from lookalike.segmentation.training import initial_options as initial_options
from lookalike.segmentation.training import strokes_key as strokes_key
