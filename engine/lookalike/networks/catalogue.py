"""The models that can be installed, and exactly which of their makers' files they need."""

from dataclasses import dataclass
from typing import NamedTuple

from lookalike.errors import look_up

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"


class MakersFile(NamedTuple):
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    adds: str
    """What it makes possible, to follow "It adds"."""
    licence: str
    repository: str
    revision: str
    files: tuple[MakersFile, ...]
    head_width: int = 64
    """The one number of its architecture that the weights' shapes do not give."""

    @property
    def download_size(self) -> int:
        """In bytes."""
        return sum(file.size for file in self.files)

    @property
    def page(self) -> str:
        """Where a person can fetch its files."""
        return f"https://huggingface.co/{self.repository}/tree/{self.revision}"


MODELS = {
    "vision": Model(
        name="vision",
        title="DINOv2 small, by Meta AI",
        adds="search by subject as well as by texture and colour",
        licence="Apache-2.0",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files=(
            MakersFile(
                WEIGHTS,
                88_249_960,
                "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            ),
        ),
    ),
    "words": Model(
        name="words",
        title="SigLIP base, by Google",
        adds="search by a description in English",
        licence="Apache-2.0",
        repository="google/siglip-base-patch16-224",
        revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        files=(
            MakersFile(
                TOKENIZER,
                2_399_357,
                "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
            ),
            MakersFile(
                WEIGHTS,
                812_672_320,
                "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
            ),
        ),
    ),
}


def model_named(name: str) -> Model:
    return look_up(MODELS, name, "model")
