"""What the window says about a sample."""

from lookalike.sampling import Sample
from lookalike_gui.sample.rows import NamedRun, SampleRow

_EVENTS = {
    "branched": "branched",
    "scrambled": "scrambled",
    "pasted": "part copied in",
    "heated": "temperature set",
    "turned to Gibbs": "Gibbs took over",
    "switched filters": "filters switched",
}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def verdict(sample: Sample) -> tuple[str, str]:
    """Return a word, and its colour's role. Only the end of a run is judged."""
    if not sample.finished:
        return "In progress", "muted"
    return ("Matched", "good") if sample.matched else ("Not matched", "bad")


def meaning(sample: Sample, row: SampleRow) -> str:
    whose = "the original" if takes_own_code(sample, row) else "another image"
    if not sample.finished:
        said = f"The picture is being drawn towards the code of {whose}."
    elif sample.matched:
        name = sample.target.representation.title
        said = f"Under {name}, it cannot be told from {whose}, however it looks to you."
    elif sample.is_near:
        said = f"Its code is near that of {whose}, but nearer to another's, so it proves nothing."
    else:
        said = f"Its code is still too far from that of {whose}, so it proves nothing."
    if sample.may_be_stuck:
        said += " Try the quick sampler, and then continue with Gibbs."
    return f"{said} {sample.caveat}".strip()


def takes_own_code(sample: Sample, row: SampleRow) -> bool:
    """Say whether a sample is drawn towards the current image's code, and not another image's."""
    return row.target is not None and sample.original is row.target.original


def _method(sample: Sample) -> list[str]:
    """List the sampler, the size of the code and the size of the picture."""
    height, width = sample.image.shape[:2]
    kept = [f"{len(sample.target.code)} numbers"] if sample.target.representation.subspace else []
    return [capitalised(sample.sampler_title.removeprefix("the ")), *kept, f"{width}×{height}"]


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
