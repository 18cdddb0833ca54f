"""How well each recogniser names labelled images, and labels for the others."""

from lookalike.recognition.comparisons import Comparison as Comparison
from lookalike.recognition.comparisons import keep_comparison as keep_comparison
from lookalike.recognition.comparisons import kept_comparisons as kept_comparisons
from lookalike.recognition.outcomes import Case as Case
from lookalike.recognition.outcomes import Recognition as Recognition
from lookalike.recognition.recogniser import available_recognisers as available_recognisers
from lookalike.recognition.recogniser import recognisers as recognisers
from lookalike.recognition.trials import MAX_TRIALS as MAX_TRIALS
from lookalike.recognition.trials import Condition as Condition
from lookalike.recognition.trials import Measurements as Measurements
from lookalike.recognition.trials import RecogniseOptions as RecogniseOptions
from lookalike.recognition.trials import recognising as recognising
