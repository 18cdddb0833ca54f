"""Splitting labelled images for a fair test, and the measures of retrieval."""

from lookalike.validation.cohort import MAX_TRAINING as MAX_TRAINING
from lookalike.validation.cohort import SPACINGS as SPACINGS
from lookalike.validation.splits import MAX_FOLDS as MAX_FOLDS
