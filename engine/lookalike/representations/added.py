"""A model that a user has added, as a representation."""

from dataclasses import dataclass, field
from functools import lru_cache

from lookalike.networks.added.records import AddedModel
from lookalike.networks.installed import ModelError
from lookalike.representations.embedding import Embedding
from lookalike.representations.metrics import COSINE


@dataclass(frozen=True, eq=False)
class AddedEmbedding(Embedding):
    """Its vectors are compared by their cosine, as networks' usually are."""

    model: AddedModel = field(kw_only=True, repr=False)

    @property
    def problem(self) -> str | None:
        return self.model.problem

    def require_available(self) -> None:
        if self.problem:
            raise ModelError(self.problem)


@lru_cache(maxsize=256)
def embedding_of(model: AddedModel) -> AddedEmbedding:
    return AddedEmbedding(
        model.network,
        model=model,
        name=model.name,
        title=model.name,
        summary=model.summary,
        metric=COSINE,
    )
