"""Searching at one physical scale, among textures that differ in nothing but their grain."""

import json
import shutil

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from lookalike import Collection, LookalikeError, Query, cli
from lookalike.images.pixels import to_bytes
from tests.pictures import save, save_sized

MICRON = 1e-6
GRAINS = {"fine": 2, "middling": 4, "coarse": 8}  # in microns


def photograph(kind, seed, magnification=1):
    """At a magnification of 1, a pixel is a micron."""
    rng = np.random.default_rng([seed, GRAINS[kind]])
    noise = gaussian_filter(rng.normal(size=(128, 128)), GRAINS[kind] * magnification / 2)
    return to_bytes(128 + 40 * noise / noise.std())


@pytest.fixture
def grains(tmp_path):
    for kind in GRAINS:
        for seed in range(4):
            save_sized(photograph(kind, seed), tmp_path / f"f/{kind}/{seed}.tif", MICRON)
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        yield collection


def first(collection, query, **options):
    return collection.search(query, top=1, **options)[0].item.label


@pytest.mark.parametrize(
    ("kind", "magnification", "mistaken_for"),
    [("middling", 2, "coarse"), ("middling", 0.5, "fine"), ("fine", 3.5, "coarse")],
)
def test_a_stated_size_is_used_unless_that_is_turned_off(
    grains, tmp_path, kind, magnification, mistaken_for
):
    pixels = photograph(kind, 9, magnification)
    stated = save_sized(pixels, tmp_path / "q.tif", MICRON / magnification)
    assert first(grains, stated) == first(grains, stated, turns=True) == kind
    assert first(grains, stated, region=(0, 0, 120, 120)) == kind
    assert first(grains, stated, same_scale=False) == first(grains, pixels) == mistaken_for
    assert first(grains, pixels, pixel_size=MICRON / magnification) == kind
    assert first(grains, stated, pixel_size="1 um") == mistaken_for
    hit = grains.search(stated, top=1)[0].item
    matched, unmatched = (grains.explain(stated, hit, same_scale=on) for on in (True, False))
    assert matched.on_hit.mean() > unmatched.on_hit.mean()


@pytest.mark.parametrize("is_large", [False, True])
def test_a_collection_of_mixed_magnifications(grains, request, is_large):
    if is_large:
        request.getfixturevalue("as_if_large")
    save_sized(photograph("middling", 7, 2), grains.folder / "close.tif", MICRON / 2)
    save(photograph("fine", 7), grains.folder / "unknown.png")
    grains.update()
    close = next(item for item in grains.items if item.id == "close.tif")
    assert (first(grains, close), first(grains, close, same_scale=False)) == ("middling", "coarse")
    hits = grains.search(grains.items[0], top=None)
    assert len(hits) == 13
    assert np.isfinite([hit.score for hit in hits]).all()
    shutil.move(grains.folder, grains.folder.with_name("away"))
    assert first(grains, close) == "coarse"


def test_a_large_query_is_measured_before_it_is_reduced_and_a_saved_one_keeps_its_scale(grains):
    large = np.kron(photograph("middling", 9), np.ones((4, 4), np.uint8))
    grains.save_search("large", Query(large, pixel_size="250 nm"))
    again = grains.saved_search("large")
    assert again.pixel_size * again.image.shape[1] == pytest.approx(128 * MICRON)
    assert first(grains, again) == "middling"


def test_the_command_line_takes_a_size_and_refuses_one_without_a_unit(grains, tmp_path, capsys):
    query = save(photograph("middling", 9, 2), tmp_path / "q.png")
    labels = []
    for more in ([], ["--no-same-scale"]):
        cli.main(
            ["search", str(grains.folder), str(query), "--pixel-size", "0,5um", "--json", *more]
        )
        labels.append(json.loads(capsys.readouterr().out)["hits"][0]["label"])
    assert labels == ["middling", "coarse"]
    with pytest.raises(LookalikeError, match="with its unit"):
        Query(query, pixel_size="5")
