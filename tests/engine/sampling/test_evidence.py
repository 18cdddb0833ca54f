"""A sample is evidence: it has Search's code, it saw only that, and its verdict is tested."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import lookalike
from lookalike import LookalikeError, Progress
from lookalike.images.moving import Move
from lookalike.representations.input_shape import DEFAULT_SIDE, InputShape
from lookalike.representations.registry import find_representation
from lookalike.sampling import rivals
from lookalike.sampling import target as targets
from lookalike.sampling.target import TargetOptions, prepare
from lookalike.spectral import framed
from tests.pictures import save, texture, write_textures


def rank_in_search(collection, pixels, item, method):
    hits = collection.search(pixels, method=method, rerank=False, top=None)
    own = next(hit.score for hit in hits if hit.item == item)
    return sum(hit.score >= own for hit in hits)


@pytest.mark.parametrize("name", ["spectral", "histogram", "mpe", "framed"])
@pytest.mark.parametrize("place", [1, 13])
def test_the_rank_is_the_one_that_search_gives(collection, name, place):
    item = collection.items[place]
    drawn = lookalike.sample(item, representation=name, collection=collection, steps=3)
    assert drawn.variant == ""
    assert drawn.original_rank == rank_in_search(collection, drawn.image, item, name)
    assert drawn.matched == (drawn.is_near and drawn.original_rank == 1)
    for picture in (drawn.pictures[0], drawn.target.fit(texture(item.label, 99))):
        expected = rank_in_search(collection, picture, item, name)
        assert drawn.target.original_rank(picture) == expected
    assert (drawn.at(1).original_rank, drawn.at(1).matched) == (None, False)


@pytest.mark.parametrize("name", ["spectral", "histogram", "framed", "pca", "shpca"])
def test_distances_are_those_between_the_vectors_of_search_and_recognise(collection, name):
    first, second = collection.items[12:14]
    target = prepare(first, TargetOptions(representation=name), collection, Progress())
    gap = np.subtract(*collection.features(name)[12:14])
    expected = np.abs(gap).sum() / 2 if name == "histogram" else np.linalg.norm(gap)
    assert target.distance(target.fit(collection.read_query(second))) == pytest.approx(
        expected, 1e-3
    )


@pytest.mark.parametrize("name", ["pca", "shpca"])
def test_a_subspace_sees_large_pictures_as_recognise_does(tmp_path, name):
    for seed in range(4):
        save(texture("rust", seed, (200, 300)), tmp_path / f"large/{seed}.png")
    with lookalike.Collection.open(tmp_path / "large") as collection:
        collection.update()
        item, frame = collection.items[0], InputShape.of(collection.items, DEFAULT_SIDE)
        target = prepare(item, TargetOptions(representation=name), collection, Progress())
        expected = frame.applied(find_representation(name), Move()).encode(
            collection.read_query(item)
        )
    np.testing.assert_array_equal(target.representation.measurements(target.original), expected)
    assert target.variant == ""


@pytest.mark.parametrize("name", ["spectral", "histogram"])
@pytest.mark.parametrize("sampler", ["gibbs", "quick"])
def test_two_images_with_one_code_give_one_sample(name, sampler):
    one = texture("moss", 0, (32, 32))
    other = np.roll(one, (5, 11), (0, 1))
    options = {"representation": name, "sampler": sampler, "steps": 6}
    first, second = (lookalike.sample(picture, **options) for picture in (one, other))
    np.testing.assert_array_equal(first.pictures, second.pictures)


@pytest.mark.parametrize("name", ["mpe", "framed", "pca", "shfda"])
def test_no_sampler_is_told_of_the_image(collection, name):
    options = TargetOptions(representation=name, size=24)
    target = prepare(collection.items[0], options, collection, Progress())
    blind = replace(target, original=np.zeros_like(target.original))
    vars(blind)["code"] = target.code
    runs = [
        lookalike.sampling.begin(one, options.sampler, lookalike.sampling.StartOptions(), 0, 4)
        for one in (target, blind)
    ]
    *_, (first, second) = lookalike.sampling.advancing(runs, Progress())
    np.testing.assert_array_equal(first.pictures, second.pictures)


def test_a_near_sample_has_not_matched_if_another_image_is_nearer(tmp_path):
    folder, twin = write_textures(tmp_path / "few", each=6, kinds=["down"]), texture("down", 0)
    twin[0, :16] = 255 - twin[0, :16]
    save(twin, folder / "twin.png")
    save(texture("down", 0), folder / "copy.bmp")
    options = {"representation": "histogram", "collection": folder, "steps": 2}
    frozen = np.ones(twin.shape, bool)
    frozen[-1, -1] = False
    original = folder / "down/down0.png"
    drawn = lookalike.sample(original, frozen=frozen, frozen_from=twin, **options)
    assert (drawn.is_near, drawn.original_rank, drawn.matched) == (True, 2, False)
    drawn = lookalike.sample(original, frozen=frozen, **options)
    assert (drawn.original_rank, drawn.matched) == (1, True)  # a copy is no rival


def test_an_outside_image_is_ranked_as_if_it_were_in_the_collection(collection):
    drawn = lookalike.sample(texture("down", 99), representation="histogram", collection=collection)
    assert (drawn.matched, drawn.query_result) == (
        True,
        "As a query, it ranks the original 1 of 25.",
    )
    assert lookalike.sample(texture("down", 99), representation="histogram").original_rank is None


@pytest.mark.parametrize("name", ["histogram", "pca"])
def test_in_a_large_collection_the_nearest_images_are_the_rivals(collection, monkeypatch, name):
    monkeypatch.setattr(targets, "MOST_RIVALS", 8)
    monkeypatch.setattr(rivals, "MOST_RIVALS", 8)
    monkeypatch.setattr(rivals, "_FEWEST_RIVALS", 8)
    drawn = lookalike.sample(collection.items[0], representation=name, collection=collection)
    assert drawn.query_result == "As a query, it ranks the original 1 of the 9 nearest."


@pytest.mark.parametrize(
    ("options", "variant"),
    [
        ({"size": 200}, ""),
        ({"size": 32}, "at 32 pixels"),
        ({"without": "coarse"}, "without coarse"),
        ({"representation": "framed", "components": 5}, "5 principal components"),
        ({"representation": "framed", "size": 20, "without": ["bar"]}, "at 20 pixels, without bar"),
    ],
)
def test_a_variant_says_so_and_is_judged_as_itself(collection, options, variant):
    item, other = collection.items[:2]
    target = prepare(item, TargetOptions(**options), collection, Progress())
    assert target.variant == variant
    pictures = [target.fit(collection.read_query(one)) for one in collection.items[:12]]
    seen_from_other = replace(target, original=pictures[1])
    apart = np.array(list(map(seen_from_other.distance, pictures)))
    if target.representation.subspace is None and options.get("representation") != "framed":
        assert target.original_rank(pictures[1]) == 1 + (apart < apart[0]).sum(), other
    assert (target.original_rank(pictures[0]), target.original_rank(pictures[1]) > 1) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"without": ["bar"]}, "no filters called bar. It has intensity, gradient"),
        ({"representation": "mpe", "without": ["fine"]}, "no filters to switch off"),
        ({"representation": "shpca", "without": ["fine"]}, "switch none off"),
        ({"without": ["intensity", "fine", "medium", "coarse"]}, "Leave some on"),
        ({"representation": "framed", "components": 5}, "give its folder"),
    ],
)
def test_impossible_variants_are_refused(options, message):
    with pytest.raises(LookalikeError, match=message):
        lookalike.sample(texture("down", 0), **options)


def test_framed_responses_are_those_of_the_picture_padded_with_black():
    picture = texture("down", 0, (20, 28)).astype(np.float32)
    gaussian, laplacian, edge = framed.scales_for(20, 28)[2].responses(picture)[:3]
    padded, options = np.pad(picture, 3), {"mode": "constant", "truncate": 5}
    for found, expected in (
        (gaussian, ndimage.gaussian_filter(padded, 1.4, **options)),
        (laplacian, 1.4**2 * ndimage.gaussian_laplace(padded, 1.4, **options)),
        (edge, 1.4 * ndimage.gaussian_filter(padded, 1.4, (0, 1), **options)),
    ):
        np.testing.assert_allclose(found, expected.ravel(), atol=0.05)


@pytest.mark.slow
def test_a_face_comes_back_from_its_framed_histograms():
    face = data.astronaut()[40:200, 160:290]
    drawn = lookalike.sample(face, representation="framed", size=32, steps=30)
    assert np.corrcoef(drawn.image.ravel(), drawn.original.ravel())[0, 1] > 0.7
    assert (drawn.matched, drawn.frozen.any()) == (True, False)


@pytest.mark.parametrize(("ground", "figure"), [(235, 60), (15, 170)])
def test_a_figure_on_a_ground_near_white_or_black_does_not_end_as_speckle(ground, figure):
    horse = np.where(np.pad(data.horse(), 80, constant_values=True), ground, figure)
    drawn = lookalike.sample(horse.astype(np.uint8), representation="framed", size=32, steps=30)
    assert drawn.distance < 0.03 * drawn.start_distance
