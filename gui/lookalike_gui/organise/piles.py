"""The piles that the Label page sorts a collection into."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from lookalike.collection import Collection
from lookalike.items import Item, natural_key
from lookalike.jobs import Progress
from lookalike.organising import (
    Overview,
    Suggestion,
    keep_suggestions,
    name_images,
    waiting_suggestions,
    worth_asking,
)

ASK = "Ask me next"


class Piles(NamedTuple):
    by_title: dict[str, list[Item]]
    suggestions: dict[Item, Suggestion]


def sort_into_piles(
    collection: Collection, method: str, progress: Progress, *, keep_waiting: bool
) -> Piles:
    """With `keep_waiting`, the suggestions that a recogniser left overrule the method's own."""
    overview = Overview.of(collection, progress)
    unlabelled = [item for item in overview.listing if not item.label]
    found: list[Suggestion] = []
    waiting = {one.image: one for one in waiting_suggestions(collection)}
    if waiting and not keep_waiting:
        keep_suggestions(collection, [])
    if unlabelled and len(overview.labels) > 1:
        found = name_images(collection, None, method, progress).suggestions
    suggestions = {one.image: one for one in found if isinstance(one.image, Item)}
    for item in suggestions.keys() & waiting.keys() if keep_waiting else ():
        own, kept = suggestions[item], waiting[item]
        runner_up = own.runner_up if own.label == kept.label else own.label
        suggestions[item] = replace(
            own, label=kept.label, confidence=kept.confidence, runner_up=runner_up
        )
    sure = [(i, suggestions[i].confidence if i in suggestions else 0.0) for i in unlabelled]
    by_label, by_origin = defaultdict(list), defaultdict(list)
    for item, one in sorted(suggestions.items(), key=lambda pair: -pair[1].confidence):
        by_label["" if one.unknown else one.label].append(item)
    for item, origin in collection.label_origins().items():
        by_origin[origin].append(item)
    piles = {ASK: worth_asking(overview, sure, progress), "Unknown": by_label.pop("", [])[::-1]}
    piles |= {f"{label}?": by_label[label] for label in sorted(by_label, key=natural_key)}
    piles |= {
        "Unlabelled": unlabelled,
        "Typed": by_origin["typed"],
        "Accepted": by_origin["accepted"],
    }
    piles |= {"From a file": by_origin["file"], "From sub-folders": by_origin["folder"]}
    return Piles({title: items for title, items in piles.items() if items}, suggestions)
