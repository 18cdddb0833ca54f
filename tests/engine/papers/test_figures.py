"""The gallery of the papers' figures and tables."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike.errors import LabelsNeededError, LookalikeError
from lookalike.jobs import Progress, final
from lookalike.papers.catalogue import FIGURES
from lookalike.papers.grey_pictures import cut_into_patches
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.results import FigureResult
from lookalike.settings import SearchSettings
from lookalike.transforms import TRANSFORMS
from lookalike.tuning.run_storage import kept_runs
from tests.pictures import fingerprint, save, texture


def make(key, collection, **choices):
    return final(
        FIGURES[key].run(FigureInputs(collection, collection.items, Progress(), **choices))
    )


def opened(folder, **reading):
    collection = lookalike.Collection.open(folder, **reading)
    collection.update()
    return collection


def test_the_gallery_has_every_experimental_figure_and_table():
    found = {re.search(r"\w+-(fig|table)-\d", key)[0] for key in FIGURES}
    assert found == {
        *(f"vasconcelos-fig-{n}" for n in (1, 3, 4, 5, 6, 7, 8)),  # Fig. 2 is a block diagram
        *(f"liu-{kind}-{n}" for kind in ("fig", "table") for n in range(1, 6)),
    }


def test_the_published_tables_are_the_papers(shared_data):
    text = next((shared_data.parent / "papers").glob("liu*")).read_text("utf-8")
    printed = [
        (name.lower().removeprefix("linear "), re.findall(r"([\d.]+)%", rates))
        for name, rates in re.findall(r"^([\w ]+)((?:\t[\d.]+%)+)", text, re.MULTILINE)
    ]
    tables = [table for figure in FIGURES.values() for table in figure.published.tables]
    assert [row for table in tables for row in table.rates.items()] == printed


@pytest.mark.slow
def test_every_figure_runs_answers_the_paper_and_changes_nothing(collection, folder, monkeypatch):
    quick = {name: TRANSFORMS[name] for name in ("dct", "wavelet")}  # ICA is slow on noise
    monkeypatch.setattr("lookalike.papers.retrieval.TRANSFORMS", quick)
    before = fingerprint(folder), collection.settings, collection.items
    for key, figure in FIGURES.items():
        if key.startswith("liu-fig-4"):  # which have tests of their own
            continue
        result = make(key, collection, trials=2)
        assert result.panels, key
        assert figure.published.facts.keys() <= result.measured.keys(), key
        for table in result.numbers if figure.published.tables else ():
            ours = [r.ours for name, row in table.cells.items() if name != "SNoW" for r in row]
            assert all(0 <= rate <= 100 for rate in ours), key
    assert (fingerprint(folder), collection.settings, collection.items) == before
    assert not kept_runs(collection)


def test_pictures_with_one_histogram_are_told_apart_by_their_mixtures(collection):
    result = make("vasconcelos-fig-4", collection, chosen=texture("across", 50))
    [pictures], [histograms, gaps] = result.panels
    own, *others = (tile.pixels for tile in pictures.strips[0].tiles)
    for other in others:
        assert np.array_equal(np.sort(other, axis=None), np.sort(own, axis=None))
        assert np.mean(other != own) > 0.9
    assert all(np.array_equal(curve.y, histograms.curves[0].y) for curve in histograms.curves)
    assert all(curve.y[-1] > 10 * curve.y[0] for curve in gaps.curves)


def test_each_bin_count_is_measured_as_evaluate_measures_it(collection):
    split = lookalike.Split(validation=["*0.png"], queries=["*1.png", "*2.png"])
    [[plot]] = make("vasconcelos-fig-6-right", collection, split=split).panels
    curves = {curve.name.partition(" (")[0]: curve.y for curve in plot.curves}
    counts = (64, 512, 1728, 4096)
    assert list(curves) == ["MPE", "MRSAR", *(f"Histogram, {n} bins" for n in counts)]
    for bins in counts:
        settings = SearchSettings(histogram_bins=bins)
        found = lookalike.evaluate(
            collection, methods="histogram", split=split, settings=settings, rerank=False
        )
        assert curves[f"Histogram, {bins} bins"] / 100 == pytest.approx(
            found["histogram"].precision
        )


@pytest.mark.slow
def test_shpca_gives_each_of_several_images_a_sample_of_its_own(tmp_path):
    for kind in ("across", "down"):
        for seed in range(3):
            save(texture(kind, seed, (24, 24)), tmp_path / "small" / kind / f"{seed}.png")
    with opened(tmp_path / "small") as collection:
        [[pictures]] = make("liu-fig-4", collection).panels

    def runs_across(tile):
        down, across = (np.abs(np.diff(tile.pixels.astype(int), axis=n)).mean() for n in (0, 1))
        return down > across

    for strip in pictures.strips:
        assert list(map(runs_across, strip.tiles)) == [True, False]
    for image, sample in zip(*(strip.tiles for strip in pictures.strips), strict=True):
        assert np.mean(image.pixels != sample.pixels) > 0.9


def test_shifts_across_and_down_are_separate(tmp_path):
    """Upright bars survive a shift down, but a shift across puts each on its neighbour's place."""
    rng = np.random.default_rng(0)
    for place, view in np.ndindex(4, 6):
        pixels = rng.integers(0, 4, (32, 32), np.uint8)
        pixels[4:28, 10 + 2 * place :][:, :2] = 250
        save(pixels, tmp_path / "bars" / str(place) / f"{view}.png")
    with opened(tmp_path / "bars") as collection:
        [[table]] = make("liu-table-2", collection).panels
    rates = dict(zip(table.headings, table.rates["pca"], strict=True))
    assert (rates["0 / 0"], rates["0 / 2"]) == (100, 100)
    assert rates["2 / 0"] <= 25
    assert len(set(table.rates["shpca"])) == 1


@pytest.mark.parametrize("tiles", [None, (3, 3)])
def test_textures_are_reduced_to_256_pixels_and_cut_into_64_patches(tmp_path, tiles):
    for kind in ("across", "down"):
        save(texture(kind, 0, (384, 384)), tmp_path / "large" / f"{kind}.png")
    with opened(tmp_path / "large", tiles=tiles) as collection:
        prepared = cut_into_patches(collection, collection.items, Progress())
    whole = Image.fromarray(texture("across", 0, (384, 384))).resize((256, 256), Image.LANCZOS)
    expected = np.asarray(whole).reshape(8, 32, 8, 32).swapaxes(1, 2).reshape(64, 32, 32)
    assert np.bincount(prepared.images.classes).tolist() == [64, 64]
    assert np.abs(np.array(prepared.pictures[:64], int) - expected).mean() < 0.5


def test_with_one_small_image_each_figure_runs_or_says_what_it_needs(tmp_path):
    folder = save(texture("moss", 0, (24, 24)), tmp_path / "one" / "alone.png").parent
    refused = {}
    with opened(folder) as collection:
        for key in FIGURES:
            try:
                make(key, collection)
            except LookalikeError as error:
                refused[key] = error
    made = {f"vasconcelos-fig-{n}" for n in (1, 3, 4)} | {"liu-fig-3", "liu-fig-5"}
    assert FIGURES.keys() - refused.keys() == made
    assert isinstance(refused["liu-table-1"], LabelsNeededError)
    assert isinstance(refused["vasconcelos-fig-8"], LabelsNeededError)


def test_numbers_are_called_comparable_only_on_a_set_of_the_papers_shape(collection):
    published = FIGURES["liu-table-4"].published
    faces = [replace(collection.items[0], label=f"s{n // 10}") for n in range(400)]
    assert "has the shape" in published.data.caveat(faces)
    assert "not comparable" in published.data.caveat(faces[1:])
    rows = list(FIGURES["liu-table-4"].rows(FigureResult.before_running(published)))
    assert rows[2] == ["PCA", None, "94.5", None, "88.0", None, "89.0", None, "80.7"]
