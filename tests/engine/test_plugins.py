import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import lookalike
from lookalike import LookalikeError
from lookalike.representations.registry import find_representation
from tests.pictures import save, texture

PLUGIN = """
import numpy as np
import lookalike

def roughness(pixels):
    grey = pixels if pixels.ndim == 2 else pixels.mean(axis=2)
    return [np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)]

print("Loading")
lookalike.register_features("roughness", roughness)
"""


def mean_colour(pixels):
    return np.broadcast_to(pixels.mean(axis=(0, 1)), 3)


@pytest.mark.slow
def test_an_installed_plugin_is_a_method_and_a_broken_one_is_skipped(folder, tmp_path):
    (site := tmp_path / "site/extra-1.0.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1.0\n")
    (site / "entry_points.txt").write_text("[lookalike.plugins]\nbad = broken\ngood = rough\n")
    (site.parent / "rough.py").write_text(PLUGIN)
    (site.parent / "broken.py").write_text("import no_such_module")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site.parent), *sys.path])}
    command = [
        sys.executable,
        "-m",
        "lookalike.cli",
        "evaluate",
        folder,
        "--method",
        "roughness",
        "--json",
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (
        json.loads(done.stdout)["methods"]["roughness"]["top1"] > 0.5
    )  # it tells the grey ones apart
    assert done.stderr.count("plug-in bad was skipped (ModuleNotFoundError") == 1
    script = "import lookalike; lookalike.Query('', method='roughness')"
    assert not subprocess.run([sys.executable, "-c", script], env=environment).returncode


def test_features_rank_by_euclidean_distance_and_recognise(collection):
    lookalike.register_features("mean", mean_colour)
    vectors = {i: mean_colour(lookalike.read_image(i.path)) for i in collection.items}
    query = collection.items[-1]
    hits = collection.search(query, method="mean", top=None, rerank=False)
    gaps = [np.linalg.norm(vectors[hit.item] - vectors[query]) for hit in hits]
    assert [-hit.score for hit in hits] == pytest.approx(gaps) == sorted(gaps)
    assert "mean" in lookalike.evaluate(collection)
    tuned = lookalike.tune(collection, transforms=["mean"])
    assert (list(tuned.curves), tuned.winner, tuned.plain) == (
        ["mean"],
        "mean",
        collection.settings,
    )
    for options in ({}, {"shift": (2, 0)}):
        result = lookalike.recognise(collection, methods=["mean"], train=2, **options)["mean"]
        assert (result.confusion[2:, 2:] == 40 * np.eye(2)).all()
    assert (
        lookalike.suggest_labels(collection, [texture("moss", 9)], method="mean")[0].label == "moss"
    )


def test_features_are_stored_until_their_version_changes(collection, folder):
    seen = []

    def noting(pixels):
        seen.append((pixels.dtype, pixels.shape[:2]))
        pixels[:] = 0  # which must harm nothing else
        return [len(seen)]

    save(texture("down", 0, (500, 400)), folder / "large.png")
    for version, n_calls in (("1", 25), ("1", 25), ("2", 50)):
        lookalike.register_features("noting", noting, version)
        with lookalike.Collection.open(folder) as again:
            again.update()
            again.search(again.items[0], method="noting")
            lookalike.recognise(again, methods=["noting"], train=2)
        assert len(seen) == n_calls
    assert set(seen) == {(np.dtype("float32"), shape) for shape in ((64, 64), (354, 283))}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda pixels: 1 / 0, "plug-in mine failed .ZeroDivisionError"),
        (lambda pixels: [np.nan], "finite numbers"),
        (lambda pixels: None, "finite numbers"),
        (lambda pixels: np.atleast_1d(pixels.mean(axis=(0, 1))), "one length"),
    ],
)
def test_a_faulty_function_is_named(collection, function, message):
    lookalike.register_features("mine", function)
    with pytest.raises(LookalikeError, match=message):
        collection.search(collection.items[0], method="mine")
    with pytest.raises(LookalikeError, match=message):
        lookalike.recognise(collection, methods=["mine"], train=2)


@pytest.mark.parametrize("name", ["best", "shfda", "", 3])
def test_a_name_that_is_taken_or_none_is_refused(name):
    with pytest.raises(LookalikeError, match="name"):
        lookalike.register_features(name, mean_colour)


def scaled(pixels, factor):
    return [factor * pixels.std()]


def scaling_by(factor):
    return lambda pixels: scaled(pixels, factor)


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, pixels):
        return scaled(pixels, self.factor)


def defined(source):
    exec(source, names := {"__name__": "users"})
    return names["features"]


@pytest.mark.parametrize(
    "make",
    [
        scaling_by,
        lambda n: scaling_by(np.full(2, n)),
        lambda n: partial(scaled, factor=n),
        Scaler,
        lambda n: Scaler(n).__call__,
        lambda n: defined(f"def features(p): return [p.{['min', 'max'][n]}()]"),
        lambda n: defined(f"def features(p, k={n}): return [k]"),
        lambda n: defined(f"K = {n}\ndef features(p): return [K * row.sum() for row in p]"),
        lambda n: defined(f"def inner(p): return {n}\ndef features(p): return [inner(p)]"),
        lambda n: [np.mean, np.std][n],
    ],
)
def test_a_changed_function_gets_new_features_though_its_version_stays(make):
    keys = []
    for number in (0, 0, 1):
        lookalike.register_features("mine", make(number))
        keys.append(find_representation("mine").key)
    assert keys[0] == keys[1] != keys[2]


def test_cosine_ignores_the_vectors_lengths(collection):
    lookalike.register_features("hue", mean_colour, metric="cosine")
    vectors, query = collection.features("hue"), collection.items[-1]
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    hits = collection.search(query, method="hue", top=None, rerank=False)
    cosines = [units[collection.items.index(hit.item)] @ units[-1] for hit in hits]
    assert [1 + hit.score for hit in hits] == pytest.approx(cosines, abs=1e-6)
    with pytest.raises(LookalikeError, match="euclidean, cosine"):
        lookalike.register_features("hue", mean_colour, metric="manhattan")
