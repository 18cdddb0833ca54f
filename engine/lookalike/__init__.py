"""Find the images that look like yours.

The names in `__all__` are the public API (docs/api.md); the subpackages are not. They load on
first use, so importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lookalike.collection.collection import Collection as Collection
    from lookalike.collection.copying import copy_by_label as copy_by_label
    from lookalike.collection.library import collections as collections
    from lookalike.collection.library import forget as forget
    from lookalike.collection.library import relink as relink
    from lookalike.collection.scan import Problem as Problem
    from lookalike.collection.work import Doubt as Doubt
    from lookalike.errors import LookalikeError as LookalikeError
    from lookalike.features.mixtures import Recipe as Recipe
    from lookalike.images.decode import read_image as read_image
    from lookalike.images.items import Item as Item
    from lookalike.jobs import Cancelled as Cancelled
    from lookalike.jobs import Progress as Progress
    from lookalike.networks.install import install_model as install_model
    from lookalike.networks.install import remove_model as remove_model
    from lookalike.networks.installed import models as models
    from lookalike.plugins import register_features as register_features
    from lookalike.ranking.settings import Blend as Blend
    from lookalike.ranking.settings import SearchSettings as SearchSettings
    from lookalike.search.query import Query as Query
    from lookalike.search.ranking import Hit as Hit
    from lookalike.store.history import Change as Change
    from lookalike.studies.generalization.sample import sample as sample
    from lookalike.studies.organise.checks import check as check
    from lookalike.studies.organise.grouping import kinds as kinds
    from lookalike.studies.organise.reporting import report as report
    from lookalike.studies.organise.suggestions import suggest_labels as suggest_labels
    from lookalike.studies.recognition.trials import recognise as recognise
    from lookalike.studies.retrieval.blend_choice import tune_ranking as tune_ranking
    from lookalike.studies.retrieval.evaluation import evaluate as evaluate
    from lookalike.studies.segment.applying import segment as segment
    from lookalike.studies.splits import Split as Split
    from lookalike.studies.tuning.feature_design import tune as tune

__version__ = "0.2.0"

_HOMES = {
    "Blend": "ranking.settings",
    "Cancelled": "jobs",
    "Change": "store.history",
    "Collection": "collection.collection",
    "Doubt": "collection.work",
    "Hit": "search.ranking",
    "Item": "images.items",
    "LookalikeError": "errors",
    "Problem": "collection.scan",
    "Progress": "jobs",
    "Query": "search.query",
    "Recipe": "features.mixtures",
    "SearchSettings": "ranking.settings",
    "Split": "studies.splits",
    "check": "studies.organise.checks",
    "collections": "collection.library",
    "copy_by_label": "collection.copying",
    "evaluate": "studies.retrieval.evaluation",
    "forget": "collection.library",
    "install_model": "networks.install",
    "kinds": "studies.organise.grouping",
    "models": "networks.installed",
    "read_image": "images.decode",
    "recognise": "studies.recognition.trials",
    "register_features": "plugins",
    "relink": "collection.library",
    "remove_model": "networks.install",
    "report": "studies.organise.reporting",
    "sample": "studies.generalization.sample",
    "segment": "studies.segment.applying",
    "suggest_labels": "studies.organise.suggestions",
    "tune": "studies.tuning.feature_design",
    "tune_ranking": "studies.retrieval.blend_choice",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(f"{__name__}.plugins").load_plugins()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
