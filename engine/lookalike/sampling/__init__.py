"""Images that a representation cannot tell from a given one (Liu, Srivastava and Wang)."""

from lookalike.sampling.comparison import USUAL_REPRESENTATIONS as USUAL_REPRESENTATIONS
from lookalike.sampling.comparison import CrossJudgement as CrossJudgement
from lookalike.sampling.comparison import comparable_options as comparable_options
from lookalike.sampling.comparison import cross_judging as cross_judging
from lookalike.sampling.drawing import StartOptions as StartOptions
from lookalike.sampling.drawing import begin as begin
from lookalike.sampling.examples import EXAMPLES as EXAMPLES
from lookalike.sampling.examples import Toy as Toy
from lookalike.sampling.examples import example_runs as example_runs
from lookalike.sampling.examples import two_pixels as two_pixels
from lookalike.sampling.history import Sample as Sample
from lookalike.sampling.run import SamplingRun as SamplingRun
from lookalike.sampling.run import advancing as advancing
from lookalike.sampling.samplers import SAMPLERS as SAMPLERS
from lookalike.sampling.samplers import sampleable as sampleable
from lookalike.sampling.samplers import samplers_for as samplers_for
from lookalike.sampling.target import MAX_SIDE as MAX_SIDE
from lookalike.sampling.target import MIN_SIDE as MIN_SIDE
from lookalike.sampling.target import Target as Target
from lookalike.sampling.target import TargetOptions as TargetOptions
from lookalike.sampling.target import filter_switches as filter_switches
from lookalike.sampling.target import prepare as prepare
