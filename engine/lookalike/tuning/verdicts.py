"""What a run's held-out queries say of its choice, as a decision and in words."""

from lookalike.representations.registry import LEARNED
from lookalike.tuning.options import WITH_LABELS, curve_title
from lookalike.tuning.runs import TuningRun
from lookalike.validation.metrics import Criterion, Gain


def verdict(run: TuningRun, criterion: Criterion, recall: float) -> str:
    """Say what a run came to, and why, if the highest curve was not chosen."""
    leader = _why_not_the_leader(run)
    if run.keeps_default:
        if leader:
            return f"{leader} The default stays."
        if any(one.harms_best_match for one in run.finalists if one.curve in run.bases):
            return "The default stays: what helps the paper's rule here harms Best match."
        return "The default stays: once refitted, nothing beat it by more than chance."
    gain = _deciding_gain(run, criterion, recall)
    if gain.sign >= 0 and _harms_best_match(run):
        text = "The default is better for Best match: keep it, unless you use the paper's rule."
    else:
        text = gain.verdict
    return f"{leader} The choice is {run.choice.title}. {text}" if leader else text


def is_supported(run: TuningRun, criterion: Criterion, recall: float) -> bool:
    """Say whether the held-out queries show a real gain by the choice, and no real loss."""
    if not run.held_out:
        return False
    return _deciding_gain(run, criterion, recall).sign > 0 and not _harms_best_match(run)


def _best_match_gain(run: TuningRun) -> Gain:
    chosen, default = run.best_match["chosen"], run.best_match["default"]
    return Gain.of(chosen.average_precisions - default.average_precisions)


def _harms_best_match(run: TuningRun) -> bool:
    return bool(run.best_match) and _best_match_gain(run).sign < 0


def _deciding_gain(run: TuningRun, criterion: Criterion, recall: float) -> Gain:
    """Measure the choice against the default. A vector changes only Best match."""
    choice = run.choice
    if choice.projection and choice.projection.is_supervised:
        chosen, default = run.best_match["chosen"], run.best_match["default"]
        return Gain.of(chosen.r_precisions - default.r_precisions)
    if run.best_match and (choice.projection or choice.blend != run.reference.blend):
        return _best_match_gain(run)
    ours, theirs = (run.held_out[side].values(criterion, recall) for side in ("chosen", "default"))
    return Gain.of(ours - theirs if criterion == "precision" else theirs - ours)


def _why_not_the_leader(run: TuningRun) -> str:
    """Say why a vector's curve was not chosen, although it is the highest."""
    if (peak := run.leading_vector) is None or peak.curve == run.chosen[0]:
        return ""
    text = f"The highest curve is {curve_title(peak.curve)}"
    tried = next((one for one in run.finalists if one.place == peak.place), None)
    if peak.curve == LEARNED.name and not run.choice.projection:
        return f"{text}, and Best match weighs all of its coordinates."
    if run.sizes.by_parts:
        return f"{text}, but trying it in Best match takes labels."
    if tried is None and peak.curve.endswith(WITH_LABELS):
        return f"{text}, but the labels did not help by more than chance."
    if tried is not None and tried.fails_best_match:
        return f"{text}, but Best match gains too little by it."
    return f"{text}, but that did not hold on more searches."
