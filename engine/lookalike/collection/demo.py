"""The demo collection: labelled tiles cut from the photographs that ship in scikit-image."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from lookalike.errors import StoreError
from lookalike.home import home
from lookalike.images.decode import decode
from lookalike.images.encode import write_png
from lookalike.jobs import Progress, run_tasks

_CREDITS = "CREDITS.txt"


def _recipe() -> dict[str, Any]:
    return tomllib.loads(files("lookalike_resources").joinpath("demo.toml").read_text("utf-8"))


def demo_folder() -> Path:
    return home() / "Demo"


def demo_query() -> str:
    """The id of the item that a first start searches for."""
    return str(_recipe()["query"])


def demo_credits() -> str:
    lines = [f"{label}: {photo['credit']}" for label, photo in _recipe()["photos"].items()]
    return "\n".join(["The demo is cut from photographs that ship in scikit-image.", "", *lines])


def make_demo(progress: Progress) -> Path:
    """Write the demo if it is not whole yet, and return its folder."""
    folder, photos = demo_folder(), _recipe()["photos"]
    if (folder / _CREDITS).exists():  # it is written last
        return folder
    try:
        cuts = run_tasks(lambda label: _cut(photos[label], folder / label), photos, progress)
        for done, _ in enumerate(cuts, 1):
            progress.report("Making the demo", done, len(photos))
        (folder / _CREDITS).write_text(demo_credits() + "\n", "utf-8")
    except OSError as error:
        raise StoreError(
            f"Cannot write the demo in {folder}: {error.strerror}. "
            "Set LOOKALIKE_HOME to a folder that you can write in."
        ) from error
    return folder


def _cut(photo: dict[str, Any], folder: Path) -> None:
    """Tiles from the middle of a photograph. They never overlap, which would flatter Tune."""
    pixels = decode(Path(str(files("skimage") / "data" / photo["file"]))).pixels
    side, (rows, columns) = photo["side"], photo["grid"]
    top, left = (pixels.shape[0] - rows * side) // 2, (pixels.shape[1] - columns * side) // 2
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(rows * columns):
        y, x = top + index // columns * side, left + index % columns * side
        write_png(pixels[y : y + side, x : x + side], folder / f"{folder.name}-{index + 1:02}.png")
