"""Search with the pretrained networks, and without them."""

import json

import numpy as np
import pytest
import skimage.data
from scipy.spatial.distance import cdist

import lookalike
from lookalike import (
    Blend,
    Cancelled,
    Collection,
    LookalikeError,
    Progress,
    Query,
    SearchSettings,
    cli,
)
from lookalike.images.pixels import rescale
from lookalike.neighbours.graph import Graph
from lookalike.neighbours.links import fitted_reach
from lookalike.networks import vision as network
from lookalike.networks.words import load_image_embedder, load_text_embedder
from lookalike.tuning.run_storage import kept_runs
from tests.models import require, use_small_models
from tests.pictures import item, save

PHOTOS = ("chelsea", "coffee", "astronaut", "rocket")
OFF = SearchSettings(blend=Blend(learned=0))


def ids(hits):
    return [hit.item.id for hit in hits]


def photo(name):
    return rescale(getattr(skimage.data, name)(), 0.4)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Each subject three times, in colours that say nothing of it. Tests must not change it."""
    root = tmp_path_factory.mktemp("photos")
    for name in PHOTOS:
        for n, pixels in enumerate((photo(name), photo(name)[9:, ::-1], photo(name)[:-9, 9:])):
            save(np.ascontiguousarray(np.roll(pixels, n, axis=2)), root / f"f/{name}/{n}.png")
    return root


@pytest.fixture
def subjects(vision, photos, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(photos / "home"))
    with Collection.open(photos / "f") as collection:
        collection.update()
        yield collection


def test_without_the_model_all_is_as_before_and_learned_says_what_it_would_add(collection):
    query = collection.items[0]
    assert collection.search(query) == collection.search(query, settings=OFF)
    assert "learned" not in lookalike.evaluate(collection)
    for needs_it in (
        lambda: collection.search(query, method="learned"),
        lambda: lookalike.evaluate(collection, methods=["learned"]),
        lambda: lookalike.tune(collection, transforms=["learned"]),
    ):
        with pytest.raises(LookalikeError, match="adds search by subject"):
            needs_it()
    with pytest.raises(LookalikeError, match="models --install words"):
        collection.search(words="a red bus")


def test_the_network_finds_subjects_that_colour_hides(subjects):
    found = lookalike.evaluate(subjects, methods=["best", "learned"])
    assert (found["best"].map, found["learned"].map) == (1, 1)
    assert lookalike.evaluate(subjects, methods=["best"], settings=OFF)["best"].map < 0.9


def test_the_fused_distance_is_the_geometric_mean_written_out(subjects):
    def distances(method, weight):
        settings = SearchSettings(blend=Blend(neighbours=0, learned=weight))
        hits = subjects.search(subjects.items[0], top=None, method=method, settings=settings)
        return np.array([-hit.score for hit in sorted(hits, key=lambda hit: hit.item.id)])

    vectors = []
    for one in sorted(subjects.items[1:], key=lambda one: one.id) + subjects.items[:1]:
        summary = network.load_vision().summarise(subjects.read_query(one), [6, 9], 196)
        blocks = np.array([summary.class_token, summary.means[1], summary.spreads[0]])
        units = blocks / np.linalg.norm(blocks, axis=1, keepdims=True)
        vectors.append((units * np.sqrt([[1], [0.5], [10]])).ravel().clip(-0.635, 0.635))
    gaps = cdist(vectors[-1:], vectors[:-1], "sqeuclidean")[0] / 2
    learned = distances("learned", 0)
    np.testing.assert_allclose(learned, 100 * (gaps + 0.05), rtol=0.04)
    expected = (distances("best", 0) + 0.5) ** 0.4 * learned**0.6
    np.testing.assert_allclose(distances("best", 0.6), expected, rtol=1e-4)


@pytest.mark.parametrize("aspect", ["texture", "colour"])
def test_texture_or_colour_alone_leaves_the_network_out(subjects, aspect):
    query = subjects.items[0]
    assert subjects.search(query, aspect=aspect) == subjects.search(
        query, aspect=aspect, settings=OFF
    )
    with pytest.raises(LookalikeError, match="with the method best, not learned"):
        subjects.search(query, aspect=aspect, method="learned")


@pytest.mark.parametrize("method", ["best", "learned"])
@pytest.mark.slow
def test_regions_marks_switches_and_copies_work_with_it(subjects, method, tmp_path):
    def first(query, **options):
        return subjects.search(query, top=1, method=method, **options)[0].item

    pair = np.hstack([photo("chelsea")[:120, 20:160], photo("coffee")[20:140, 50:190]])
    painted = np.zeros((120, 280), bool)
    painted[5:, 150:] = True
    assert (
        first(pair, region=(0, 0, 140, 120)).label,
        first(pair, region=painted).label,
    ) == PHOTOS[:2]
    assert first(np.rot90(photo("rocket")), turns=True, scales=True).id == "rocket/0.png"
    assert first(photo("coffee") // 3, ignore_lighting=True).label == "coffee"
    assert (
        first(save(photo("astronaut"), tmp_path / "copy.jpg", quality=20)).id == "astronaut/0.png"
    )
    cats, rockets = subjects.items[3:6], subjects.items[9:]
    assert first(cats[0], more=rockets[:2], less=cats[1]).label == "rocket"


def test_a_hit_is_explained_by_every_cue(subjects):
    pair = np.hstack([photo("chelsea")[:120, 20:160], photo("coffee")[20:140, 50:190]])
    found = subjects.explain(item(subjects, "chelsea/1.png"), pair)
    assert found.on_hit[:, :120].mean() > 0.5 > found.on_hit[:, 160:].mean()
    assert (len(found.shares), sum(found.shares.values())) == (3, pytest.approx(1))
    assert max(found.shares, key=found.shares.get) == "Subject and material"


def test_the_first_stage_is_searchable_and_an_update_finishes_the_second(vision, photos):
    with Collection.open(photos / "f") as collection:
        progress = Progress(lambda r: r.stage == "Looking at subjects" and progress.cancel())
        with pytest.raises(Cancelled):
            collection.update(progress=progress)
        [early] = collection.queries.rankings(Query(collection.items[0]), Progress(), wait=False)
        assert early.provisional
        assert early.hits(20) == collection.search(collection.items[0], settings=OFF)
        assert collection.update() == 0
        [late] = collection.queries.rankings(Query(collection.items[0]), Progress(), wait=False)
        assert (late.provisional, {hit.item.label for hit in late.hits(2)}) == (
            False,
            {"astronaut"},
        )


def test_a_model_that_comes_after_the_drive_has_gone_changes_nothing(collection, folder, request):
    expected = collection.search(collection.items[0])
    folder.rename(folder.with_name("away"))
    request.getfixturevalue("vision")
    assert collection.search(collection.items[0]) == expected


def test_a_loose_collection_gets_a_longer_reach():
    def reach(rise):
        distances = np.tile(np.geomspace(10, 10 * rise, 24), (30, 1))
        return fitted_reach(Graph(np.arange(30), np.zeros((30, 24), int), distances), 4)

    assert [reach(rise) for rise in (1, 1.3, 2.2, 20)] == [12, 12, 5, 3]


def test_tune_draws_it_and_a_win_shows_in_the_blend(subjects):
    subjects.apply(OFF)
    try:
        best = lookalike.tune(subjects, transforms=["dct", "learned"], patches=8, recall=1)
        assert (best.winner, best.transform, best.blend.learned) == (
            "learned",
            "dct",
            Blend.learned,
        )
        assert max(best.curves["learned"]) == 1
        assert best.precision == best.curves["dct"][best.dimension - 1]
        assert lookalike.tune(subjects, transforms=["learned"]).plain == SearchSettings()
        assert list(kept_runs(subjects)[0].ranks) == ["dct", "learned"]
    finally:
        subjects.undo_apply()


def test_ranking_options_tries_the_networks_weight(subjects):
    assert {blend.learned for blend in lookalike.tune_ranking(subjects).tried} == {0, 0.5, 0.8, 1}


def test_real_words_find_their_pictures(subjects):
    require("words")
    for text, label in (("a cat", "chelsea"), ("a cup of coffee", "coffee")):
        assert subjects.search(words=text, top=1)[0].item.label == label


def test_words_go_alone_or_with_examples_through_the_commands(
    collection, folder, tmp_path, monkeypatch, capsys
):
    def run(*arguments):
        assert not cli.main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    makers = use_small_models(tmp_path / "makers", monkeypatch)
    assert [m["installed"] for m in run("models", "--from", makers / "words")["models"]] == [
        False,
        True,
    ]
    text, embed = load_text_embedder().embed("a red bus"), load_image_embedder().embed
    cosines = {
        one.id: float(embed(lookalike.read_image(one.path)) @ text) for one in collection.items
    }
    hits = run("search", folder, "--words", "a red bus", "--top", 24, "--save", "bus")["hits"]
    assert {hit["id"]: hit["score"] for hit in hits} == pytest.approx(cosines, abs=0.01)
    assert run("search", folder, "--saved", "bus", "--top", 24)["hits"] == hits
    last = item(collection, hits[-1]["id"])

    def place_of_its_kind(*image, **options):
        found = collection.search(*image, words="a red bus", top=None, **options)
        return np.mean(
            [n for n, hit in enumerate(found) if hit.item.label == last.label and hit.item != last]
        )

    assert place_of_its_kind(last) == place_of_its_kind(more=last) < place_of_its_kind(less=last)
    assert [m["installed"] for m in run("models", "--remove", "words")["models"]] == [False, False]
