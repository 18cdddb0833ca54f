"""Splitting labelled images for a fair test, and the measures of retrieval."""

from lookalike.validation.labelled import LabelledSet as LabelledSet
from lookalike.validation.metrics import Criterion as Criterion
from lookalike.validation.splits import MAX_FOLDS as MAX_FOLDS
from lookalike.validation.splits import MAX_TRAINING as MAX_TRAINING
from lookalike.validation.splits import SPACINGS as SPACINGS
