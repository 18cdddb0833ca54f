"""Samples of the network's code. Early layers and small sizes keep them quick."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.jobs import final
from lookalike.networks.gradient import load_coder
from lookalike.representations.registry import LEARNED
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.run import advancing
from lookalike.sampling.target import TargetOptions, look_alikes, prepare
from tests.pictures import save, texture, write_textures

SMALL = {"representation": "learned", "layer": 6, "size": 28}


def test_the_saved_picture_has_the_code_and_not_the_look(vision, tmp_path, capsys):
    save(texture("rust", 0), original := tmp_path / "rust.png")
    flags = ["--representation", "learned", "--size", "42", "--out", str(tmp_path / "sample.png")]
    assert cli.main(["sample", str(original), *flags, "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert (told["matched"], told["sampler"]) == (True, "gradient")
    pictures = [
        np.asarray(Image.open(path).resize((42, 42), Image.Resampling.BICUBIC))
        for path in (original, tmp_path / "sample.png")
    ]
    wanted, found = (load_coder().code(picture, 12) for picture in pictures)
    apart = np.linalg.norm(wanted / np.linalg.norm(wanted) - found / np.linalg.norm(found))
    assert apart == pytest.approx(told["distance"], abs=1e-3)
    assert apart <= told["neighbour_distance"] / 2 < told["start_distance"]
    assert np.abs(pictures[0].astype(int) - pictures[1]).mean() > 15

    assert cli.main(["sample", str(original), *flags, "--layer", "8", "--steps", "2"]) == 0
    assert "found by gradient, not drawn by Gibbs" in capsys.readouterr().out


def test_seeds_repeat_and_differ_wherever_a_run_was_paused(vision):
    target = prepare(texture("down", 0), TargetOptions(**SMALL), None, Progress())
    whole, stepped, other = (begin(target, "gradient", StartOptions(), s, 3) for s in (1, 1, 2))
    final(advancing([whole, other], Progress()))
    for step in range(1, 4):
        assert final(advancing([stepped], Progress(), one_step=True))[0].n_steps == step
    assert stepped.finished
    assert not stepped.sample.can_turn_to_gibbs
    np.testing.assert_array_equal(whole.sample.image, stepped.sample.image)
    assert (whole.sample.image != other.sample.image).mean() > 0.9


@pytest.mark.parametrize("label", ["down", "moss"])
def test_start_pictures_and_frozen_pixels(vision, label):
    picture, mask = texture(label, 0, (28, 28)), np.pad(np.ones((14, 14), bool), 7)
    drawn = lookalike.sample(picture, frozen=mask, steps=2, **SMALL)
    np.testing.assert_array_equal(drawn.image[mask], picture[mask])
    assert drawn.distance < drawn.start_distance
    still = lookalike.sample(picture, start=picture, **SMALL)
    np.testing.assert_array_equal(still.image, picture)
    assert (still.matched, still.n_steps) == (True, 1)


@pytest.mark.parametrize(
    ("shape", "expected"), [((8, 8), (112, 112)), ((8, 300), (14, 112)), ((300, 200), (112, 70))]
)
def test_any_picture_is_brought_to_112_pixels(vision, shape, expected):
    flat = np.full(shape, 7, np.uint8)
    drawn = lookalike.sample(flat, representation="learned", layer=1, steps=2)
    assert drawn.image.shape == drawn.original.shape == expected
    assert np.isfinite(drawn.distances).all()


def test_neighbours_are_the_nearest_by_stored_features(vision, tmp_path):
    with Collection.open(write_textures(tmp_path / "few", each=3)) as collection:
        collection.update()
        item, *others = collection.items
        rows = np.vstack(
            collection.feature_store.get(LEARNED, [item, *others], Progress(), keep=True)
        )
        order = np.linalg.norm(rows[1:].astype(float) - rows[0], axis=1).argsort()
        found = look_alikes(collection, item, LEARNED, Progress())
        assert set(found) == {others[place] for place in order[:8]}
        assert look_alikes(collection, item, replace(LEARNED, side=56), Progress()) == look_alikes(
            collection, item, None, Progress()
        )
        target = prepare(item, TargetOptions(**SMALL), collection, Progress())
    assert (target.neighbours, target.neighbour_distance > 0) == ("its look-alikes", True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "not installed.*models --install vision"),
        ({"layer": 13}, "from 1 to 12"),
        ({"size": 500}, "from 16 to 224"),
        ({"sampler": "gibbs"}, "no Gibbs sampler: use the gradient one"),
        ({"sampler": "gradient", "representation": "pca"}, "no gradient sampler: use the Gibbs"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_indexing(folder, home, options, message):
    with pytest.raises(LookalikeError, match=message):
        lookalike.sample(
            texture("down", 0), collection=folder, **{"representation": "learned", **options}
        )
    assert not list(home.rglob("*.sqlite*"))
