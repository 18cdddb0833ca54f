"""Find the images that look like yours.

The names in `__all__` are the public API (docs/api.md); the subpackages are not. They load on
first use, so importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lookalike.collection.collection import Collection as Collection
    from lookalike.collection.file_copies import copy_by_label as copy_by_label
    from lookalike.collection.indexing.scan import Problem as Problem
    from lookalike.collection.labels import Doubt as Doubt
    from lookalike.collection.stored_collections import collections as collections
    from lookalike.collection.stored_collections import forget as forget
    from lookalike.collection.stored_collections import relink as relink
    from lookalike.errors import LookalikeError as LookalikeError
    from lookalike.io.decode import read_image as read_image
    from lookalike.items.item import Item as Item
    from lookalike.jobs import Cancelled as Cancelled
    from lookalike.jobs import Progress as Progress
    from lookalike.networks.install import install_model as install_model
    from lookalike.networks.install import models as models
    from lookalike.networks.install import remove_model as remove_model
    from lookalike.organising.checks import check as check
    from lookalike.organising.grouping import kinds as kinds
    from lookalike.organising.inspection import inspect as inspect
    from lookalike.organising.reporting import report as report
    from lookalike.organising.suggestions import suggest_labels as suggest_labels
    from lookalike.plugins import add_model as add_model
    from lookalike.plugins import register_features as register_features
    from lookalike.recognition.trials import recognise as recognise
    from lookalike.representations.mixtures import Recipe as Recipe
    from lookalike.representations.registry import list_representations as list_representations
    from lookalike.sampling.comparison import cross_judge as cross_judge
    from lookalike.sampling.drawing import sample as sample
    from lookalike.search.query import Query as Query
    from lookalike.search.ranking import Hit as Hit
    from lookalike.segmentation.applying import segment as segment
    from lookalike.settings import Blend as Blend
    from lookalike.settings import SearchSettings as SearchSettings
    from lookalike.store.history import Change as Change
    from lookalike.tuning.blend_choice import tune_ranking as tune_ranking
    from lookalike.tuning.evaluation import evaluate as evaluate
    from lookalike.tuning.feature_design import tune as tune
    from lookalike.validation.splits import Split as Split

__version__ = "0.3.0"

_HOMES = {
    "Blend": "settings",
    "Cancelled": "jobs",
    "Change": "store.history",
    "Collection": "collection.collection",
    "Doubt": "collection.labels",
    "Hit": "search.ranking",
    "Item": "items.item",
    "LookalikeError": "errors",
    "Problem": "collection.indexing.scan",
    "Progress": "jobs",
    "Query": "search.query",
    "Recipe": "representations.mixtures",
    "SearchSettings": "settings",
    "Split": "validation.splits",
    "add_model": "plugins",
    "check": "organising.checks",
    "collections": "collection.stored_collections",
    "copy_by_label": "collection.file_copies",
    "cross_judge": "sampling.comparison",
    "evaluate": "tuning.evaluation",
    "forget": "collection.stored_collections",
    "inspect": "organising.inspection",
    "install_model": "networks.install",
    "kinds": "organising.grouping",
    "list_representations": "representations.registry",
    "models": "networks.install",
    "read_image": "io.decode",
    "recognise": "recognition.trials",
    "register_features": "plugins",
    "relink": "collection.stored_collections",
    "remove_model": "networks.install",
    "report": "organising.reporting",
    "sample": "sampling.drawing",
    "segment": "segmentation.applying",
    "suggest_labels": "organising.suggestions",
    "tune": "tuning.feature_design",
    "tune_ranking": "tuning.blend_choice",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(f"{__name__}.plugins").load_plugins()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
