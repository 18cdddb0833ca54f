"""The demo collection: labelled tiles cut from the photographs that ship in scikit-image."""

import os
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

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

_CREDITS = "CREDITS.txt"
_ABOUT = (
    "The demo is cut from photographs that ship in scikit-image. Its strokes are model-labelled."
)


@cache
def _recipe() -> dict[str, Any]:
    return tomllib.loads(files("lookalike_resources").joinpath("demo.toml").read_text("utf-8"))


def demo_folder() -> Path:
    return home() / "Demo"


def demo_query() -> str:
    """The id of the item that a first start searches for."""
    return str(_recipe()["query"])


def demo_credits() -> str:
    lines = [f"{label}: {photo['credit']}" for label, photo in _recipe()["photos"].items()]
    return "\n".join([_ABOUT, "", *lines])


def make_demo(progress: Progress) -> Path:
    """Write the demo if it is not whole yet, and return its folder."""
    folder, photos = demo_folder(), _recipe()["photos"]
    credits = (demo_credits() + "\n").encode()
    if os.path.isfile(folder / _CREDITS) and (folder / _CREDITS).read_bytes() == credits:
        return folder
    try:
        cuts = run_tasks(lambda label: _cut(photos[label], folder / label), photos, progress)
        for done, _ in enumerate(cuts, 1):
            progress.report("Making the demo", done, len(photos))
        for name, loose in _recipe()["loose"].items():
            top, left, side = loose["box"]
            pixels = _pixels(photos[loose["photo"]])[top : top + side, left : left + side]
            write_png(fit_within(pixels, loose.get("side", side)), folder / name)
        write_png(_patchwork(folder), folder / "patchwork.png")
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


def _patchwork(folder: Path) -> Pixels:
    paths = (folder / name.partition("-")[0] / f"{name}.png" for name in _recipe()["patchwork"])
    tiles = np.array([resize(with_channels(decode(path).pixels, 3), 128, 128) for path in paths])
    return tiles.reshape(4, 4, 128, 128, 3).swapaxes(1, 2).reshape(512, 512, 3)


def _pixels(photo: dict[str, Any]) -> Pixels:
    return decode(Path(str(files("skimage") / "data" / photo["file"]))).pixels


def _cut(photo: dict[str, Any], folder: Path) -> None:
    """Tiles from the middle of a photograph. They never overlap, which would flatter Tune."""
    pixels = _pixels(photo)
    side, (rows, columns) = photo["side"], photo["grid"]
    top, left = (pixels.shape[0] - rows * side) // 2, (pixels.shape[1] - columns * side) // 2
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(rows * columns):
        y, x = top + index // columns * side, left + index % columns * side
        write_png(pixels[y : y + side, x : x + side], folder / f"{folder.name}-{index + 1:02}.png")
