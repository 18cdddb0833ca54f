"""Samples of the network's code. Early layers and small sizes keep them quick."""

import json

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
from lookalike.sampling.target import TargetOptions, prepare
from tests.pictures import save, texture, write_textures

SMALL = {"representation": "learned", "layer": 6, "size": 28}


@pytest.mark.slow
def test_the_saved_picture_has_the_code_and_not_the_look(vision, tmp_path, capsys):
    save(texture("rust", 0), original := tmp_path / "rust.png")
    flags = ["--representation", "learned", "--size", "42", "--layer", "12"]
    flags += ["--out", str(tmp_path / "sample.png")]
    assert cli.main(["sample", str(original), *flags, "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert (told["matched"], told["sampler"]) == (True, "langevin")
    assert told["variant"] == "layer 12, at 42 pixels"
    pictures = [
        np.asarray(Image.open(path).resize((42, 42), Image.Resampling.BICUBIC))
        for path in (original, tmp_path / "sample.png")
    ]
    wanted, found = (load_coder().class_token(picture, 12)[0] for picture in pictures)
    apart = np.linalg.norm(wanted / np.linalg.norm(wanted) - found / np.linalg.norm(found))
    assert apart == pytest.approx(told["distance"], abs=1e-3)
    assert apart <= told["neighbour_distance"] / 2 < told["start_distance"]
    assert np.abs(pictures[0].astype(int) - pictures[1]).mean() > 15

    assert cli.main(["sample", str(original), *flags, "--sampler", "gradient", "--steps", "2"]) == 0
    assert "It is found, and not drawn from equation 4." in capsys.readouterr().out


def test_seeds_repeat_and_differ_wherever_a_run_was_paused(vision):
    target = prepare(texture("down", 0), TargetOptions(**SMALL), None, Progress())
    whole, stepped, other = (begin(target, "langevin", StartOptions(), s, 3) for s in (1, 1, 2))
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
    still = lookalike.sample(picture, start=picture, sampler="gradient", steps=2, **SMALL)
    np.testing.assert_array_equal(still.image, picture)
    assert (still.matched, still.caveat.endswith("It began from a picture.")) == (True, True)


@pytest.mark.parametrize("shape", [(8, 8), (8, 300), (300, 200), (256, 384)])
def test_a_sample_has_the_size_and_the_code_that_search_gives_its_original(vision, shape):
    picture = texture("rust", 0, shape)
    target = prepare(picture, TargetOptions(representation="learned"), None, Progress())
    assert LEARNED.sampleable.sized(target.original) is target.original
    np.testing.assert_array_equal(target.code, LEARNED.encode(picture)[0])


def test_a_sample_of_any_proportions_is_not_resized_again():
    for width in range(20, 400, 3):
        sized = LEARNED.sampleable.sized(np.zeros((20, width), np.uint8))
        assert LEARNED.network.gradient.input_shape(sized.shape) == sized.shape


@pytest.mark.slow
def test_a_sample_finds_its_original_under_the_network_that_search_runs(vision, tmp_path):
    with Collection.open(write_textures(tmp_path / "few", each=2)) as collection:
        collection.update()
        item = collection.items[0]
        drawn = lookalike.sample(item, representation="learned", collection=collection, steps=12)
        [hit] = collection.search(drawn.image, method="learned", rerank=False, top=1)
    assert (drawn.original_rank, hit.item, drawn.variant) == (1, item, "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "not installed.*models --install vision"),
        ({"layer": 13}, "from 1 to 12"),
        ({"size": 500}, "from 16 to 224"),
        ({"sampler": "gibbs"}, "no Gibbs sampler: use the Langevin one"),
        ({"sampler": "gradient", "representation": "pca"}, "no gradient sampler: use the Gibbs"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_indexing(folder, home, options, message):
    with pytest.raises(LookalikeError, match=message):
        lookalike.sample(
            texture("down", 0), collection=folder, **{"representation": "learned", **options}
        )
    assert not list(home.rglob("*.sqlite*"))
