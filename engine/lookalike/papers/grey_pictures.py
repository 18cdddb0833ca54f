"""Pictures prepared in memory as Liu, Srivastava and Wang prepare theirs: grey, reduced or cut up.

Nothing here changes how the collection reads its files, or what it has stored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
from PIL import Image

from lookalike.collection.collection import Collection
from lookalike.errors import LookalikeError
from lookalike.images.colour import with_channels
from lookalike.images.moving import Move
from lookalike.images.patches import PATCH_SIDE
from lookalike.images.pixels import Array, Pixels, resize, to_bytes
from lookalike.items.item import Item, natural_key
from lookalike.items.sources import Source
from lookalike.jobs import Cluster, Progress, run_tasks
from lookalike.recognition.trials import Encoder, row_cache
from lookalike.representations.input_shape import InputShape
from lookalike.representations.representation import (
    FunctionRepresentation,
    Representation,
    stack_alike,
)
from lookalike.validation.labelled import LabelledSet, evenly, grouped

TEXTURE_SIDE, TEXTURE_PATCH_SIDE, MAX_TEXTURES = 256, 32, 40
PATCHES_EACH = (TEXTURE_SIDE // TEXTURE_PATCH_SIDE) ** 2


@dataclass(frozen=True)
class GreyPictures:
    """Labelled images with their pictures, all grey and of one shape."""

    images: LabelledSet
    pictures: Sequence[Pixels]

    def encoder(self, cluster: Cluster | None, progress: Progress) -> Encoder:
        """Make what `running_trials` needs: it encodes all the pictures, once for each frame."""
        kept = row_cache()

        def rows_of(representation: Representation, frame: InputShape, move: Move) -> Array:
            def encoded() -> Array:
                encode, rows = frame.applied(representation, move).encode, []
                for code in run_tasks(encode, self.pictures, progress, cluster=cluster):
                    rows.append(frame.classifier_input(representation, code))
                    progress.report("Measuring images", len(rows), len(self.pictures))
                return stack_alike(rows, representation)

            return kept.get(frame.rows_key(representation, move), encoded)

        return rows_of


def reduced(
    collection: Collection, images: LabelledSet, side: int, progress: Progress
) -> GreyPictures:
    """Make labelled images grey, in their typical shape, with a longer side of at most `side`."""
    height = median(item.picture.height for item in images.items)
    width = median(item.picture.width for item in images.items)
    factor = min(1, side / max(height, width))
    shape = max(PATCH_SIDE, round(height * factor)), max(PATCH_SIDE, round(width * factor))
    grey = FunctionRepresentation(
        "prepared", lambda pixels: to_bytes(resize(with_channels(pixels, 1), *shape))
    )
    pictures = collection.feature_store.get(grey, images.items, progress, "Reading images")
    items = [_standing_for(item, shape, item.picture.key) for item in images.items]
    return GreyPictures(replace(images, items=items), pictures)


def cut_into_patches(
    collection: Collection, items: Sequence[Item], progress: Progress
) -> GreyPictures:
    """Reduce the first 40 textures to 256 pixels, and cut each into 64 patches of 32x32.

    A texture is a label, or an image if there are fewer than two labels. Small images are never
    enlarged: further images of the label make up the number.
    """
    textures = _textures(items)

    def patches_of(name: str) -> list[Pixels]:
        patches: list[Pixels] = []
        for source in _sources(textures[name]):
            progress.check()
            patches += _cut(collection.read(source, (4 * TEXTURE_SIDE) ** 2))
            if len(patches) >= PATCHES_EACH:
                break
        return patches[:PATCHES_EACH]

    pictures, shape = {}, (TEXTURE_PATCH_SIDE, TEXTURE_PATCH_SIDE)
    for done, (name, patches) in enumerate(
        zip(textures, run_tasks(patches_of, textures, progress), strict=True), 1
    ):
        for number, patch in enumerate(patches if len(patches) > 1 else ()):
            item = _standing_for(textures[name][0], shape, f"{name}/{number}")
            pictures[replace(item, label=name, group=None)] = patch
        progress.report("Cutting patches", done, len(textures))
    if len({item.label for item in pictures}) < 2:
        raise LookalikeError(
            "This needs two or more textures with room for two patches of 32x32 pixels each. "
            "Open a folder of larger images."
        )
    images = LabelledSet.by_label(list(pictures))
    return GreyPictures(images, [pictures[item] for item in images.items])


def _standing_for(item: Item, shape: tuple[int, int], key: str) -> Item:
    """Describe a grey picture that was made from an item. Equal keys mark copies."""
    record = item.picture._replace(key=key, height=shape[0], width=shape[1], colour=False)
    return replace(item, picture=record)


def _textures(items: Sequence[Item]) -> dict[str, list[Item]]:
    by_label = len({item.label for item in items} - {None}) > 1
    members = grouped(items, lambda item: item.label if by_label else item.file)
    return {name: members[name] for name in sorted(members, key=natural_key)[:MAX_TEXTURES]}


def _sources(members: Sequence[Item]) -> Iterator[Source]:
    """List a texture's different pictures. A file whose tiles all belong to it is read whole."""
    files = grouped(members, lambda item: item.file)
    for tiles in {tiles[0].picture.key: tiles for tiles in files.values()}.values():
        is_whole = len(tiles) == tiles[0].layout.n_tiles > 1
        yield from [tiles[0].path] if is_whole else tiles


def _cut(pixels: Pixels) -> list[Pixels]:
    """Reduce a picture's shorter side to 256 pixels, and cut out up to 64 disjoint patches."""
    factor, side = min(1, TEXTURE_SIDE / min(pixels.shape[:2])), TEXTURE_PATCH_SIDE
    height, width = (round(length * factor) for length in pixels.shape[:2])
    grey = to_bytes(resize(with_channels(pixels, 1), height, width, Image.Resampling.LANCZOS))
    corners = list(np.ndindex(height // side, width // side))
    chosen = [corners[place] for place in evenly(PATCHES_EACH, len(corners))]
    return [grey[y * side :, x * side :][:side, :side].copy() for y, x in chosen]
