"""A vector that wins Tune: applying it, learning it from labels, and its costs and invariance."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lookalike
from lookalike import Collection, LookalikeError, Progress, SearchSettings, cli
from lookalike.errors import LabelsNeededError
from lookalike.jobs import final
from lookalike.recognition import RecogniseOptions
from lookalike.representations.projection import Projection, labels_digest
from lookalike.tuning import invariance_candidates
from lookalike.tuning.costs import bytes_per_image, milliseconds_per_image
from lookalike.tuning.feature_design import tuning
from lookalike.tuning.invariance import DISTORTIONS, distorted, measuring_invariance
from lookalike.tuning.options import TuneOptions
from lookalike.tuning.preview import PointPreview
from lookalike.tuning.run_storage import kept_runs
from tests.pictures import save, texture


def marked(label, seed):
    """Noise, whose label shows only in the first three pixels of the top row."""
    pixels = np.random.default_rng([label, seed]).integers(0, 256, (16, 16), np.uint8)
    pixels[0, :3] = pixels[0, :3] // 16 + 60 * np.eye(3, dtype=np.uint8)[label]
    return pixels


@pytest.fixture
def marks(tmp_path):
    """`mark` sees the label alone. In `row`, twelve louder pixels drown it."""
    for label, seed in np.ndindex(3, 36):
        save(marked(label, seed), tmp_path / f"marks/{label}/{seed}.png")
    lookalike.register_features("mark", lambda pixels: pixels[0, :3])
    lookalike.register_features("row", lambda pixels: pixels[0, :15])
    with Collection.open(tmp_path / "marks") as collection:
        collection.update()
        yield collection


def outside_precision(collection):
    found = [collection.search(marked(n % 3, 100 + n), top=20) for n in range(6)]
    return np.mean([[hit.item.label == str(n % 3) for hit in hits] for n, hits in enumerate(found)])


def test_a_winning_plug_in_is_applied_to_best_match_and_organise_and_survives_its_loss(marks):
    before = outside_precision(marks)
    best = lookalike.tune(marks, transforms=["dct", "mark"], folds=2)
    assert (best.representation, best.verdict) == ("mark", "That is a real gain.")
    assert best.held_out_map > 0.9 > 0.5 > best.default_map
    assert kept_runs(marks)[0].choice == best.plain
    marks.apply(best)
    with Collection.open(marks.folder) as again:
        assert again.settings == best.plain
        assert outside_precision(again) > 0.9 > 0.5 > before
        assert all(len({i.label for i in kind.items}) == 1 for kind in lookalike.kinds(again, 3))
        assert again.explain(again.items[0], again.items[1]).shares["Features"] > 0.5
        assert again.search(again.items[0], region=(0, 0, 12, 12), turns=True)
        lookalike.register_features("mark", lambda pixels: pixels[1, :5], "2")
        assert "not available" in again.settings.title
        assert outside_precision(again) == before


@pytest.mark.slow
def test_a_large_collection_searches_with_a_projection_too(as_if_large, marks):
    marks.apply(lookalike.tune(marks, transforms=["mark"], folds=1))
    hits = marks.search(marked(1, 100), top=5)
    assert [hit.item.label for hit in hits] == ["1"] * 5


def test_labels_are_learned_without_the_images_that_score_them(marks):
    best = lookalike.tune(marks, transforms=["row"], supervised=True, folds=2)
    assert max(best.curves["row + labels"]) > 0.95
    assert (best.projection.is_supervised, best.verdict) == (True, "That is a real gain.")
    marks.apply(best)
    assert outside_precision(marks) > 0.9
    assert best.projection.labels == labels_digest(marks.items)

    wrong, copy = marks.items[0], marks.items[50]
    marks.set_labels({wrong: "2"})
    assert best.projection.labels != labels_digest(marks.items)
    shutil.copy(copy.path, marks.folder / "copy.png")
    marks.update()
    assert marks.search(copy)[0].item.id == "copy.png"
    _, searcher = marks.queries.neighbour_graph("best", Progress())
    assert searcher.distance.multiplied is None  # which is what Check reads


@pytest.mark.slow
def test_shuffled_labels_give_no_gain_even_when_they_can_be_learned_by_heart(marks):
    lookalike.register_features("all", lambda pixels: pixels.ravel())
    labels = np.random.default_rng(0).permutation([item.label for item in marks.items])
    marks.set_labels(dict(zip(marks.items, labels.tolist(), strict=True)))
    best = lookalike.tune(marks, transforms=["all"], supervised=True, folds=2)
    assert (best.projection, best.verdict[-18:]) == (None, "The default stays.")
    [run] = kept_runs(marks)
    marks.apply(run.applied_to(marks.settings, ("all + labels", 2)))
    item = marks.items[0]
    assert {hit.item.label for hit in marks.search(item, top=10)} == {item.label}
    assert lookalike.evaluate(marks, methods="best")["best"].map < 0.45
    preview, right = PointPreview(marks, run), []
    for item in marks.items[::9]:
        scores = preview.scores(run, "all + labels", item, Progress())
        right += [hit.item.label == item.label for hit in preview.ranking(scores, 2, item).hits(10)]
    assert np.mean(right) < 0.6


@pytest.mark.slow
def test_the_command_learns_the_labels_and_applies_the_winner(marks, capsys):
    flags = ["--transform", "row", "--supervised", "--folds", "1", "--apply", "--json"]
    assert cli.main(["tune", str(marks.folder), *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["representation"], printed["winner"]) == ("row", "row + labels")
    with Collection.open(marks.folder) as again:
        assert again.settings.projection.title == "row, 2 discriminants"


def test_ties_do_not_lift_a_useless_vector_above_chance(marks):
    lookalike.register_features("noise", lambda pixels: pixels[5, :4])
    runs = tuning(marks, TuneOptions(transforms=["noise"], folds=3), Progress())
    assert next(runs).chart().best.value < 0.45  # a third of the images are right


def test_loaded_vectors_are_left_out_where_pixels_must_be_encoded(collection):
    vectors = np.random.default_rng(0).normal(size=(24, 4))
    collection.load_vectors("mine", dict(zip(collection.items, vectors, strict=True)))
    assert "mine" in set(RecogniseOptions().names) - set(RecogniseOptions(angle=5).names)
    assert "mine" not in invariance_candidates()
    assert list(lookalike.tune(collection, transforms=["dct", "mine"]).curves) == ["dct", "mine"]
    collection.set_labels(dict.fromkeys(collection.items, "one"))
    assert list(lookalike.tune(collection, transforms=["dct", "mine"]).curves) == ["dct"]


def test_learning_labels_says_what_it_lacks(tmp_path):
    with pytest.raises(LookalikeError, match="learned from a vector"):
        TuneOptions(transforms=["dct"], supervised=True)
    for seed in range(2):
        save(texture("down", seed), tmp_path / f"f/{seed}.png")
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        with pytest.raises(LabelsNeededError):
            lookalike.tune(collection, supervised=True)


def test_the_mixtures_curves_come_first_and_all_share_their_queries_and_have_costs(collection):
    options = TuneOptions(transforms=["dct", "wavelet", "spectral"], folds=3)
    runs = list(tuning(collection, options, Progress()))
    assert all(len({len(one.ranks) for one in run.ranks.values()}) == 1 for run in runs)
    assert [list(run.ranks) for run in runs[:2]] == [["dct"], ["dct", "wavelet"]]
    run = runs[-1]
    assert list(run.ranks) == list(options.curves)
    sizes, times = bytes_per_image(run), milliseconds_per_image(collection, run, Progress())
    model = SearchSettings(dimension=10).mixtures
    compared = model.leading([model.encode(texture("down", 0))], 1).to_array()
    assert (sizes["dct"][9], sizes["spectral"][9]) == (compared.nbytes, 40)
    assert np.ptp(times["spectral"]) == 0 < times["dct"][0] <= times["dct"][-1]


@pytest.mark.parametrize("unit_length", [False, True])
def test_a_vectors_curve_is_nearest_neighbours_in_principal_coordinates(unit_length):
    vectors = np.random.default_rng(0).normal(size=(30, 8)) * np.arange(1, 9)
    projection = Projection(name="", key="", unit_length=unit_length).fitted(vectors[1:], None)
    coordinates, oracle = projection.coordinates(vectors), PCA().fit(vectors[1:]).transform(vectors)
    scores = projection.nested_scores(coordinates[0], coordinates[1:])
    for dimension in (1, 3, 8, 64):
        metric = "cosine" if unit_length else "sqeuclidean"
        [expected] = cdist(oracle[:1, :dimension], oracle[1:, :dimension], metric)
        found = -scores[dimension - 1]
        np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-5)
    assert Projection.from_json(projection.first(3).to_json()) == projection.first(3)


def test_discriminants_are_fishers():
    rng, classes = np.random.default_rng(0), np.repeat([4, 7, 9], 20)
    vectors = rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6)) + rng.normal(size=(10, 6))[classes]
    projection = Projection(name="", key="", shrinkage=1e-9, dimension=2).fitted(vectors, classes)
    ours = projection.coordinates(vectors)
    theirs = LinearDiscriminantAnalysis().fit_transform(vectors, classes)
    assert np.abs(np.corrcoef(ours.T, theirs.T)[[0, 1], [2, 3]]) == pytest.approx(1, abs=1e-3)


def test_distortions_do_what_they_say():
    picture = texture("moss", 0, (40, 40))

    def changed(name, amount):
        return distorted(picture, DISTORTIONS[name], amount).astype(int)

    assert all(
        (changed(name, one.amounts[0]) == picture).all() for name, one in DISTORTIONS.items()
    )
    assert (changed("turn", 90) == np.rot90(picture)).all()
    assert (changed("shift", 10)[4:, 4:] == picture[:-4, :-4]).all()
    assert (changed("zoom", 3)[::3, ::3] == picture[13:27, 13:27]).all()
    assert changed("dim", 60).mean() == pytest.approx(0.4 * picture.mean(), abs=0.1)
    assert (changed("noise", 5) - picture).std() == pytest.approx(5, abs=0.3)
    assert changed("blur", 4)[..., 1].std() < picture[..., 1].std() / 2


def test_a_histogram_ignores_a_quarter_turn_that_makes_the_mixtures_wrong(collection):
    turn = DISTORTIONS["turn"]._replace(amounts=(0, 90))
    found = final(measuring_invariance(collection, ["mpe", "histogram"], turn, Progress()))
    usual = lookalike.evaluate(collection, methods=["mpe", "histogram"])
    assert found["histogram"] == pytest.approx([usual["histogram"].map] * 2)
    assert found["mpe"][0] == pytest.approx(usual["mpe"].map)
    assert found["mpe"][1] < 0.75 < found["mpe"][0]
