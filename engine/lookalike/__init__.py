"""Find the images that look like yours.

The names in `__all__` are the public API (docs/api.md); the subpackages are not. They load on
first use, so importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lookalike.collection.collection import Collection as Collection
    from lookalike.collection.items import Hit as Hit
    from lookalike.collection.items import Item as Item
    from lookalike.collection.items import Problem as Problem
    from lookalike.collection.library import collections as collections
    from lookalike.collection.library import forget as forget
    from lookalike.collection.library import relink as relink
    from lookalike.collection.query import Query as Query
    from lookalike.errors import LookalikeError as LookalikeError
    from lookalike.images.decode import read_image as read_image
    from lookalike.jobs import Cancelled as Cancelled
    from lookalike.jobs import Progress as Progress
    from lookalike.methods.settings import Blend as Blend
    from lookalike.methods.settings import Recipe as Recipe
    from lookalike.methods.settings import SearchSettings as SearchSettings
    from lookalike.studies.blending import tune_ranking as tune_ranking
    from lookalike.studies.evaluation import evaluate as evaluate
    from lookalike.studies.generalization import sample as sample
    from lookalike.studies.labelling import suggest_labels as suggest_labels
    from lookalike.studies.recognition import recognise as recognise
    from lookalike.studies.splits import Split as Split
    from lookalike.studies.tuning import tune as tune

_HOMES = {
    "Blend": "methods.settings",
    "Cancelled": "jobs",
    "Collection": "collection.collection",
    "Hit": "collection.items",
    "Item": "collection.items",
    "LookalikeError": "errors",
    "Problem": "collection.items",
    "Progress": "jobs",
    "Query": "collection.query",
    "Recipe": "methods.settings",
    "SearchSettings": "methods.settings",
    "Split": "studies.splits",
    "collections": "collection.library",
    "evaluate": "studies.evaluation",
    "forget": "collection.library",
    "read_image": "images.decode",
    "recognise": "studies.recognition",
    "relink": "collection.library",
    "sample": "studies.generalization",
    "suggest_labels": "studies.labelling",
    "tune": "studies.tuning",
    "tune_ranking": "studies.blending",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
