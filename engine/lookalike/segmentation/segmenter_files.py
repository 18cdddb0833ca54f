"""A trained segmenter as one safetensors file, of whose arrays one is JSON. Nothing is pickled."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from lookalike.classifiers.class_mixtures import ClassMixtures
from lookalike.classifiers.classifier import Classifier
from lookalike.classifiers.perceptron import Perceptron
from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.io.label_images import MAX_NUMBER
from lookalike.mixtures.mixture import Mixture
from lookalike.segmentation.experts import expert
from lookalike.segmentation.exposure import ClassLevels
from lookalike.segmentation.novelty_detection import Prototypes
from lookalike.segmentation.objects import ObjectOptions
from lookalike.segmentation.segmenter import Segmenter, SegmentOptions

_FORMAT = 1
_MOST_BYTES = 200_000_000


def _arrays(classifier: Classifier) -> list[Array]:
    if isinstance(classifier, Perceptron):
        return list(classifier.layers)
    assert isinstance(classifier, ClassMixtures)
    return [one.to_array() if one else np.empty(0) for one in classifier.mixtures]


def _classifier(kind: str, arrays: list[Array]) -> Classifier:
    if kind == "perceptron":
        return Perceptron(arrays)
    mixtures = [Mixture.from_array(one) if one.size else None for one in arrays]
    return ClassMixtures(mixtures, np.empty(0), np.empty(0))


def encode_segmenter(segmenter: Segmenter, classes: Mapping[int, str]) -> bytes:
    """Make the file's bytes. `classes` names each of its numbers."""
    groups = {f"expert {name}": _arrays(one) for name, one in segmenter.classifiers.items()}
    groups |= {f"prototypes {name}": list(one) for name, one in segmenter.prototypes.items()}
    groups["priors"] = [np.zeros((len(segmenter.numbers), 1, 1), np.float32) + segmenter.log_priors]
    groups["levels"] = [np.asarray(one) for one in segmenter.levels or ()]
    facts = {
        "format": _FORMAT,
        "classes": [(number, classes.get(number, str(number))) for number in segmenter.numbers],
        "options": asdict(segmenter.options),
        "channels": segmenter.channels,
        "pixel_size": segmenter.pixel_size,
        "reading": segmenter.reading,
        "objects": asdict(segmenter.objects),
        "features": {name: expert(name).representation.key for name in segmenter.classifiers},
        "classifiers": {
            name: "perceptron" if isinstance(one, Perceptron) else "mixtures"
            for name, one in segmenter.classifiers.items()
        },
        "lengths": {name: len(group) for name, group in groups.items()},
    }
    arrays = {f"{name}/{n}": one for name, group in groups.items() for n, one in enumerate(group)}
    arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    return save({name: np.ascontiguousarray(one) for name, one in arrays.items()})


def decode_segmenter(
    data: bytes, name: str, *, to_run: bool = True
) -> tuple[Segmenter, dict[int, str]]:
    """Return the segmenter and its classes' names, or say why the file called `name` is unfit.

    Unless it is `to_run`, its representations need not be available.
    """
    try:
        facts = json.loads((arrays := load(data))["facts"].tobytes())
        if facts["format"] > _FORMAT:
            raise LookalikeError(f"{name} is from a later release. Update Lookalike.")
        groups = {g: [arrays[f"{g}/{n}"] for n in range(n)] for g, n in facts["lengths"].items()}
        classes = {int(number): str(own) for number, own in facts["classes"]}
        if not 0 < min(classes) <= max(classes) <= MAX_NUMBER:
            raise ValueError("a class's number is out of range")
        for own, key in facts["features"].items() if to_run else ():
            (representation := expert(own).representation).require_available()
            if representation.key != key:
                raise LookalikeError(
                    f"{name} was trained on another version of {own}. Train again."
                )
        kinds, levels = facts["classifiers"], groups["levels"]
        return Segmenter(
            SegmentOptions(**facts["options"]),
            {own: _classifier(kind, groups[f"expert {own}"]) for own, kind in kinds.items()},
            list(classes),
            facts["channels"],
            groups["priors"][0],
            ClassLevels(levels[0], levels[1].item()) if levels else None,
            {
                own: Prototypes(*group)
                for own in kinds
                if (group := groups.get(f"prototypes {own}"))
            },
            facts["pixel_size"],
            facts["reading"],
            ObjectOptions(**facts["objects"]),
        ), classes
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise LookalikeError(f"{name} is not a saved segmenter, or it is damaged.") from error


def is_segmenter(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as file:
            return {"facts", "priors/0"} <= set(file.keys())
    except (SafetensorError, OSError):
        return False


def read_segmenter(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(_MOST_BYTES)
    except OSError as error:
        raise LookalikeError(f"Cannot read the segmenter {path}: {error.strerror}.") from error
