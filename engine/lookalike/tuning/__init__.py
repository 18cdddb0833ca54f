"""Which representation and dimension retrieve best (Vasconcelos, section IV), and how well."""

from lookalike.tuning.bias_variance import N_TRIALS as N_TRIALS
from lookalike.tuning.bias_variance import Tradeoff as Tradeoff
from lookalike.tuning.bias_variance import tradeoff as tradeoff
from lookalike.tuning.blend_choice import RankingTuning as RankingTuning
from lookalike.tuning.blend_choice import tuning_ranking as tuning_ranking
from lookalike.tuning.curves import Chart as Chart
from lookalike.tuning.curves import Place as Place
from lookalike.tuning.evaluation import Contender as Contender
from lookalike.tuning.evaluation import Evaluation as Evaluation
from lookalike.tuning.evaluation import evaluating as evaluating
from lookalike.tuning.feature_design import tuning as tuning
from lookalike.tuning.inspection import Inspection as Inspection
from lookalike.tuning.inspection import inspect as inspect
from lookalike.tuning.model_selection import Finalist as Finalist
from lookalike.tuning.model_selection import winner as winner
from lookalike.tuning.options import PRESETS as PRESETS
from lookalike.tuning.options import TuneOptions as TuneOptions
from lookalike.tuning.options import curve_sources as curve_sources
from lookalike.tuning.options import curve_title as curve_title
from lookalike.tuning.preview import PointPreview as PointPreview
from lookalike.tuning.runs import TuningRun as TuningRun
from lookalike.tuning.runs import blended as blended
from lookalike.tuning.runs import delete_run as delete_run
from lookalike.tuning.runs import keep_run as keep_run
from lookalike.tuning.runs import kept_runs as kept_runs
