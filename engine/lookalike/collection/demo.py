"""The demo collection: labelled tiles and whole subjects from scikit-image's photographs."""

import os
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lookalike.collection.collection import Collection
from lookalike.errors import StoreError
from lookalike.home import home
from lookalike.images.colour import with_channels
from lookalike.images.pixels import Array, Pixels, fit_within, resize
from lookalike.io.decode import decode
from lookalike.io.encode import write_png
from lookalike.items.brush import brushed
from lookalike.items.fields import Field
from lookalike.items.item import Item
from lookalike.jobs import Progress, run_tasks

_CREDITS, _PATCHWORK = "CREDITS.txt", "patchwork.png"
_ABOUT = (
    "The demo's tiles and whole subjects are cut from photographs that ship in scikit-image. Its "
    "strokes are model-labelled."
)

Cut: TypeAlias = dict[str, Any]
"""How a picture is made: from a `box` or a `tile` of a `photo`, or as a patchwork of `tiles`."""


@cache
def _recipe() -> dict[str, Any]:
    return tomllib.loads(files("lookalike_resources").joinpath("demo.toml").read_text("utf-8"))


def demo_folder() -> Path:
    return home() / "Demo"


def demo_query() -> str:
    """Return the id of the item that a first start searches for."""
    return str(_recipe()["query"])


def demo_sample() -> str:
    """Return the id of the whole subject that Sample opens on."""
    return str(_recipe()["sample"])


def demo_credits() -> str:
    lines = [f"{label}: {photo['credit']}" for label, photo in _recipe()["photos"].items()]
    return "\n".join([_ABOUT, "", *lines])


def make_demo(progress: Progress) -> Path:
    """Write what the demo lacks, and return its folder. No picture is ever replaced."""
    folder, credits = demo_folder(), (demo_credits() + "\n").encode()
    is_finished = os.path.isfile(folder / _CREDITS)
    if is_finished and (folder / _CREDITS).read_bytes() == credits:
        return folder
    cuts = _added_since(folder) if is_finished else _tiles() | _loose() | _recipe()["whole"]
    names = [name for name in cuts if not os.path.lexists(folder / name)]
    photo = cache(_photo)

    def write(name: str) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_png(_picture(cuts[name], photo), folder / name)

    try:
        for done, _ in enumerate(run_tasks(write, names, progress), 1):
            progress.report("Making the demo", done, len(names))
        (folder / _CREDITS).write_bytes(credits)  # last, so that it says that all is there
    except OSError as error:
        raise StoreError(
            f"Cannot write the demo in {folder}: {error.strerror}. "
            "Set LOOKALIKE_HOME to a folder that you can write in."
        ) from error
    return folder


def paint_demo(collection: Collection) -> None:
    """Give the indexed demo its set of strokes, once. Any other collection is left alone."""
    if collection.folder != demo_folder():
        return
    if collection.stroke_sets or collection.user.get("demo_painted", False):
        return
    strokes, painted = _recipe()["strokes"], dict[Item, Array]()
    names = dict(enumerate(strokes["classes"], 1))
    for number, name in names.items():
        for image, paths in strokes["classes"][name].items():
            if item := collection.listing.with_id(image):
                field = Field.of(item)
                numbers = painted.setdefault(item, np.zeros(field.shape, np.uint8))
                for path in paths:
                    brushed(field, field.shape, path, strokes["width"]).paint(numbers, number)
    if painted:
        collection.save_strokes(strokes["name"], painted, classes=names)
        collection.user.put(demo_painted=True)


def _added_since(folder: Path) -> dict[str, Cut]:
    """List the parts that an earlier release's demo has nothing of.

    Whatever is missing from the other parts, its user has moved or deleted.
    """
    parts = _loose(), _recipe()["whole"]
    new = (part for part in parts if not any(os.path.lexists(folder / name) for name in part))
    return {name: cut for part in new for name, cut in part.items()}


def _tiles() -> dict[str, Cut]:
    return {
        f"{label}/{label}-{index + 1:02}.png": {"photo": label, "tile": index}
        for label, photo in _recipe()["photos"].items()
        for index in range(photo["grid"][0] * photo["grid"][1])
    }


def _loose() -> dict[str, Cut]:
    return {**_recipe()["loose"], _PATCHWORK: {"tiles": _recipe()["patchwork"]}}


def _photo(label: str) -> Pixels:
    name = _recipe()["photos"][label]["file"]
    return decode(Path(str(files("skimage") / "data" / name))).pixels


def _picture(cut: Cut, photo: Callable[[str], Pixels]) -> Pixels:
    if "tiles" in cut:
        return _patchwork(cut["tiles"], photo)
    pixels = photo(cut["photo"])
    top, left, side = cut.get("box") or _tile_box(cut["photo"], cut["tile"], pixels.shape)
    return fit_within(pixels[top : top + side, left : left + side], cut.get("side", side))


def _tile_box(label: str, index: int, shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Place a tile in the middle of its photograph. Tiles that overlapped would flatter Tune."""
    photo = _recipe()["photos"][label]
    side, (rows, columns) = photo["side"], photo["grid"]
    top, left = (shape[0] - rows * side) // 2, (shape[1] - columns * side) // 2
    return top + index // columns * side, left + index % columns * side, side


def _patchwork(names: list[str], photo: Callable[[str], Pixels]) -> Pixels:
    cuts = (_tiles()[f"{name.partition('-')[0]}/{name}.png"] for name in names)
    tiles = np.array([resize(with_channels(_picture(cut, photo), 3), 128, 128) for cut in cuts])
    return tiles.reshape(4, 4, 128, 128, 3).swapaxes(1, 2).reshape(512, 512, 3)
