"""The demo's upgrade, and the ORL faces. Nothing here goes online."""

import threading
from urllib.error import URLError

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.datasets import _olivetti_faces

import lookalike
from lookalike import Cancelled, Collection, LookalikeError, Progress
from lookalike.collection import demo, demo_sample, fetch_orl_faces, make_demo
from tests.pictures import save, texture


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*.png")}


def test_an_earlier_demo_gains_the_whole_subjects_and_keeps_all_its_user_did():
    folder = demo.demo_folder()
    for name in ("cat/cat-01.png", "mine/cat-02.png", "new-1.png"):
        save(texture("moss", len(name)), folder / name)
    (folder / "CREDITS.txt").write_text("The demo is cut from photographs.\n")
    with Collection.open(folder) as collection:
        collection.update()
        collection.set_labels({collection.listing.with_id("new-1.png"): "stars"})
        before, labels = contents(folder), {item.id: item.label for item in collection.items}
        make_demo(Progress())
        collection.update()
        added = {item.id for item in collection.items} - labels.keys()
        assert labels.items() < {item.id: item.label for item in collection.items}.items()
    assert before.items() < contents(folder).items()
    assert (len(added), {name[:6] for name in added}) == (8, {"whole-"})
    assert lookalike.read_image(folder / demo_sample()).shape == (224, 224, 3)
    (folder / demo_sample()).unlink()
    make_demo(Progress())
    assert not (folder / demo_sample()).exists()


@pytest.mark.slow
def test_the_demos_strokes_find_glands_in_tissue_and_not_in_gravel(vision):
    folder = make_demo(Progress())
    for path in folder.rglob("*.png"):
        if path.stem not in ("slide", "patchwork", "gravel-06", "tissue-01"):
            path.unlink()
    with Collection.open(folder) as collection:
        collection.update()
        demo.paint_demo(collection)
        shares = [image.shares["Gland"] for image in lookalike.segment(collection, "Tissue").images]
        gland = dict(zip((item.id for item in collection.items), shares, strict=True))
    assert gland["gravel/gravel-06.png"] < 0.1
    assert gland["tissue/tissue-01.png"] > 0.8


def serve_faces(monkeypatch, faces):
    """Stand in for the download alone, so that scikit-learn's own reading of the file runs."""
    asked = []

    def download(remote, dirname, **_):
        asked.append(path := f"{dirname}/{remote.filename}")
        savemat(path, {"faces": faces().transpose(2, 1, 0).reshape(4096, 400)})
        return path

    monkeypatch.setattr(_olivetti_faces, "_fetch_remote", download)
    return asked


def test_the_faces_are_fetched_once_and_saved_by_person(monkeypatch, home):
    faces = np.random.default_rng(0).integers(0, 256, (400, 64, 64), np.uint8)
    asked = serve_faces(monkeypatch, lambda: faces)
    folder = fetch_orl_faces(Progress())
    assert (fetch_orl_faces(Progress()), len(asked)) == (folder, 1)
    files = sorted(folder.glob("*/*.png"))
    assert [path.parent.name for path in files] == [f"s{n // 10 + 1:02}" for n in range(400)]
    np.testing.assert_array_equal(lookalike.read_image(files[123]), faces[123])
    assert list(home.iterdir()) == [folder]


def test_offline_is_a_sentence_and_stop_does_not_wait_for_the_network(monkeypatch, home):
    progress, release = Progress(), threading.Event()

    def offline():
        raise URLError("no route")

    def stalled():
        progress.cancel()
        release.wait(60)
        offline()

    serve_faces(monkeypatch, offline)
    with pytest.raises(LookalikeError, match=r"that you are online, and try again \(no route\)"):
        fetch_orl_faces(Progress())
    serve_faces(monkeypatch, stalled)
    with pytest.raises(Cancelled):
        fetch_orl_faces(progress)
    release.set()
    assert not list(home.glob("*"))
