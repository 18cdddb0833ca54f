"""How well each recogniser names labelled images, and labels for the others."""

from lookalike.recognition.recogniser import available_recognisers as available_recognisers
from lookalike.recognition.recogniser import recognisers as recognisers
from lookalike.recognition.results import Condition as Condition
from lookalike.recognition.results import NamedImage as NamedImage
from lookalike.recognition.results import RateComparison as RateComparison
from lookalike.recognition.results import Recognition as Recognition
from lookalike.recognition.results import keep_comparison as keep_comparison
from lookalike.recognition.results import kept_comparisons as kept_comparisons
from lookalike.recognition.trials import MAX_TRIALS as MAX_TRIALS
from lookalike.recognition.trials import RecogniseOptions as RecogniseOptions
from lookalike.recognition.trials import recognising as recognising
from lookalike.recognition.trials import row_cache as row_cache
