"""What the window says about a sample."""

from lookalike.sampling import SAMPLERS, Sample
from lookalike_gui.sample.rows import NamedRun, SampleRow

_MEANINGS = {
    "Matched": "Under {name}, it cannot be told from {whose}, however it looks to you.",
    "In progress": "The picture is being drawn towards the code of {whose}.",
    "Not matched": "Its code is still too far from that of {whose}, so it proves nothing.",
}
_EVENTS = {
    "branched": "branched",
    "scrambled": "scrambled",
    "pasted": "part copied in",
    "heated": "temperature set",
    "turned to Gibbs": "Gibbs took over",
}


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def verdict(sample: Sample) -> tuple[str, str]:
    """Return a word, and its colour's role. Only the end of a run is judged."""
    if not sample.finished:
        return "In progress", "muted"
    return ("Matched", "good") if sample.matched else ("Not matched", "bad")


def meaning(sample: Sample, row: SampleRow) -> str:
    name = sample.target.representation.title
    whose = "the original" if row.target is sample.target else "another image"
    said = _MEANINGS[verdict(sample)[0]].format(name=name, whose=whose)
    return f"{said} {sample.caveat}".strip()


def _method(sample: Sample) -> list[str]:
    """List the sampler, the size of the code and the size of the picture."""
    samplers = dict.fromkeys([sample.snapshots[0].sampler, sample.sampler])
    height, width = sample.image.shape[:2]
    kept = [f"{len(sample.target.code)} numbers"] if sample.target.representation.subspace else []
    made_by = ", then ".join(SAMPLERS[name] for name in samplers)
    return [f"{made_by} sampler", *kept, f"{width}×{height}"]


def recipe(sample: Sample, entry: NamedRun, *, dated: bool) -> str:
    """Say everything that produced a picture. An action is dated by the last time it was done."""
    last = {event.action: event.step for event in sample.events}
    if not dated:
        last.pop("turned to Gibbs", None)  # the name of the sampler says so
    done = [
        f"{_EVENTS[action]} at step {step}" if dated or action == "branched" else _EVENTS[action]
        for action, step in sorted(last.items(), key=lambda event: event[1])
    ]
    share = sample.frozen.mean()
    frozen = [f"{max(share, 0.01):.0%} frozen"] if share else []
    return " · ".join([*_method(sample), entry.origin, *frozen, *done])
