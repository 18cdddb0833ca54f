"""Results on small made-up data are pinned, so that a change to any of them is a decision.

`python -m tests.engine.test_pinned_results NAME...` records those groups again, and with no name
it prints how far today's results are from the pinned ones.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import lookalike
from lookalike.networks.installed import models_folder
from tests.pictures import save, two_textures

PINNED = Path(__file__).with_name("pinned_results.json")
RECOGNISERS = ["pca", "ica", "fda", "rca", "shpca", "shica", "shfda", "shrca", "svm", "mpe", "best"]


def write_overlapping_kinds(folder):
    """Five labels of eight tinted, blurred noises, alike enough that every method errs."""
    rng = np.random.default_rng(0)
    for label, blur in enumerate([(1, 1), (1, 2), (2, 1), (2, 2), (1.5, 3)]):
        for number in range(8):
            field = ndimage.gaussian_filter(
                rng.normal(size=(48, 48)), blur * rng.uniform(0.7, 1.4, 2)
            )
            tint = rng.normal(120 + 4 * label, 10, 3)
            pixels = tint + 35 * (field / field.std())[..., None] + rng.normal(0, 4, (48, 48, 3))
            save(pixels.clip(0, 255).astype(np.uint8), folder / f"{label}/{label}-{number}.png")
    return folder


def rankings(collection, methods):
    item, found = collection.items[9], {}
    options = {
        "item": {},
        "box": {"region": (4, 4, 32, 32)},
        "marks": {"more": collection.items[:1], "less": collection.items[30]},
    }
    for method in methods:
        for name, option in options.items():
            hits = collection.search(item, top=5, method=method, **option)
            found[f"{method}, {name}"] = [hit.score for hit in hits]
        found[f"{method}, mAP"] = lookalike.evaluate(collection, methods=[method])[method].map
    return found


def rates(collection, methods):
    results = lookalike.recognise(collection, train=3, trials=3, methods=methods)
    return {name: result.mean for name, result in results.items()}


def kind_sizes(collection):
    return {"sizes": [len(kind.items) / 40 for kind in lookalike.kinds(collection, 5)]}


def curves(collection, transforms):
    found = lookalike.tune(collection, transforms=transforms, folds=2).curves
    return {name: list(map(float, found[name][3::12])) for name in transforms}


def samples(collection, cases):
    found = {}
    for representation, sampler, size in cases:
        options = {"representation": representation, "sampler": sampler, "size": size, "steps": 6}
        drawn = lookalike.sample(collection.items[0], collection=collection, seed=3, **options)
        levels = [drawn.image.mean() / 255, drawn.image.std() / 255]
        found[f"{representation}, {sampler}"] = [drawn.distance / drawn.start_distance, *levels]
    return found


def masks(collection):
    folder = collection.folder.with_name("sections")
    for seed in range(2):
        pixels, _, strokes = two_textures(seed, 40 + 30 * seed)
        save(pixels, folder / f"{seed}.png")
    with lookalike.Collection.open(folder) as sections:
        sections.update()
        found = {}
        for rule in ("best", "mpe"):
            result = lookalike.segment(sections, {sections.items[1]: strokes}, rule=rule)
            rows = [(result.mask(image) == 1).mean(axis=1)[::24] for image in result.images]
            found[rule] = np.ravel(rows).tolist()
        return found


SAMPLED = [("spectral", "gibbs", 32), ("spectral", "quick", 32), ("pca", "gibbs", 24)]
SAMPLED += [("shfda", "quick", 32), ("histogram", "gibbs", 32), ("mpe", "quick", 48)]
WITHOUT_NETWORK = {
    "rankings": lambda c: rankings(c, ["best", "mpe", "spectral", "histogram", "mrsar"]),
    "rates": lambda c: rates(c, RECOGNISERS),
    "kinds": kind_sizes,
    "curves": lambda c: curves(c, ["dct"]),
    "samples": lambda c: samples(c, SAMPLED),
    "masks": masks,
}
WITH_NETWORK = {
    "network rankings": lambda c: rankings(c, ["best", "learned"]),
    "network rates": lambda c: rates(c, ["learned", "best"]),
    "network kinds": kind_sizes,
    "network curves": lambda c: curves(c, ["learned"]),
    "network samples": lambda c: samples(c, [("learned", "gradient", 56)]),
    "network masks": masks,
}


def results(groups, root, models):
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("LOOKALIKE_HOME", str(root / "home"))
        patched.setenv("LOOKALIKE_MODELS", str(models))
        with lookalike.Collection.open(write_overlapping_kinds(root / "kinds")) as collection:
            collection.update()
            return {name: measure(collection) for name, measure in groups.items()}


def check(found, tolerance):
    pinned = json.loads(PINNED.read_text("utf-8"))
    for group, values in found.items():
        assert values.keys() == pinned[group].keys()
        for name, value in values.items():
            assert value == pytest.approx(pinned[group][name], tolerance, tolerance), (group, name)


def test_results_without_the_network_are_as_pinned(tmp_path):
    # Another processor's last bits may change the answer for an image or two.
    check(results(WITHOUT_NETWORK, tmp_path, tmp_path / "no models"), 0.03)


@pytest.mark.slow
def test_results_with_the_network_are_as_pinned(vision, tmp_path):
    # Processors round the network's integer products differently.
    check(results(WITH_NETWORK, tmp_path, models_folder()), 0.1)


def main(names):
    with tempfile.TemporaryDirectory() as scratch:
        found = {}
        for groups, models in (WITHOUT_NETWORK, Path(scratch)), (WITH_NETWORK, models_folder()):
            if asked := {name: groups[name] for name in groups if name in names or not names}:
                found |= results(asked, Path(scratch, str(len(found))), models)
    pinned = json.loads(PINNED.read_text("utf-8"))
    for group, values in found.items():
        if group in names:
            pinned[group] = {name: np.round(value, 5).tolist() for name, value in values.items()}
        gaps = {n: np.abs(np.subtract(v, pinned[group][n])).max() for n, v in values.items()}
        print(f"{group}:", {n: float(g) for n, g in gaps.items() if g > 1e-4} or "unchanged")
    lines = (f"{json.dumps(group)}: {json.dumps(values)}" for group, values in pinned.items())
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
