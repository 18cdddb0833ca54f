"""The ORL faces as a collection, downloaded on request by scikit-learn's own fetcher."""

import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from tempfile import TemporaryDirectory

from lookalike.errors import LookalikeError
from lookalike.home import home
from lookalike.images.pixels import Array
from lookalike.io.encode import write_png
from lookalike.jobs import Progress
from lookalike.writing import cannot_write

_CREDITS = (
    "The ORL Database of Faces, by AT&T Laboratories Cambridge (Samaria and Harter, 1994).\n"
    "These are the crops of 64x64 pixels that scikit-learn fetches, as the Olivetti faces.\n"
)
_FACES_EACH = 10
_POLL_SECONDS = 0.05


def orl_folder() -> Path:
    return home() / "ORL faces"


def fetch_orl_faces(progress: Progress) -> Path:
    """Return the faces' folder, with a sub-folder for each person. They are downloaded once."""
    if os.path.isdir(folder := orl_folder()):
        return folder
    progress.report("Downloading the ORL faces")
    faces = _downloaded(progress)
    try:
        home().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home(), prefix="new-") as scratch:
            new = Path(scratch, "faces")
            for index, face in enumerate(faces):
                progress.report("Saving the ORL faces", index, len(faces))
                person, view = divmod(index, _FACES_EACH)
                (own := new / f"s{person + 1:02}").mkdir(parents=True, exist_ok=True)
                write_png(255 * face, own / f"{own.name}-{view + 1:02}.png")
            (new / "CREDITS.txt").write_text(_CREDITS, "utf-8")
            new.rename(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
    return folder


def _downloaded(progress: Progress) -> Array:
    """Return (400, 64, 64) on 0..1. The fetcher cannot be stopped, so Stop leaves it behind."""
    found: Future[Array] = Future()
    threading.Thread(target=_fetch_into, args=[found], daemon=True).start()
    while not wait([found], _POLL_SECONDS).done:
        progress.check()
    if error := found.exception():
        raise LookalikeError(
            "Cannot download the ORL faces. Check that you are online, and try again "
            f"({getattr(error, 'reason', error)})."
        ) from error
    return found.result()


def _fetch_into(found: Future[Array]) -> None:
    from sklearn.datasets import fetch_olivetti_faces  # a second to import, and only needed here

    try:
        # In a new folder, so that scikit-learn's cache, which is a pickle, is never read or kept.
        with TemporaryDirectory() as cache:
            faces = fetch_olivetti_faces(data_home=cache, n_retries=1).images
        found.set_result(faces)
    except Exception as error:
        found.set_exception(error)
