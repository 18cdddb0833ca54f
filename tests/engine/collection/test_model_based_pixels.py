"""Random things happen to some micrographs, and every measurement must stay right.

Work may be set aside, but then the user must be told. The model never asks the program where
anything lies: it edits each pixel's true phase and place along with the pixel.

`python -m tests.engine.collection.test_model_based_pixels 20000` takes that many steps.
"""

import itertools
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image
from scipy.ndimage import gaussian_filter, minimum_filter

from lookalike import Collection, LookalikeError
from lookalike.collection import StrokeSet
from lookalike.images.placement import Placement
from lookalike.items import Dab, Field
from lookalike.representations.thumbnail import Thumbnails
from lookalike.store.anchors import Anchors

SIDE, STEPS_IN_A_RUN = 96, 50
NAMES = ["a.tif", "b.tif", "stack.tif"]
MARGINS = [(0, 0, 0, 0), (0, 0, 4, 0), (12, 6, 0, 0)]
PICKS, FILES = st.integers(0, 999), st.sampled_from(NAMES)
GREY, BRIGHT, DOWN, ACROSS = range(4)  # a picture's layers; the last two are places on its specimen
tally = Counter()


def specimen(number, contrast):
    rng = np.random.default_rng(number)
    blobs, grain = (gaussian_filter(rng.normal(size=(SIDE, SIDE)), width) for width in (8, 1.3))
    bright = blobs > np.quantile(blobs, rng.uniform(0.35, 0.65))
    grey = np.where(bright, 180, 70) + contrast * grain / grain.std()
    return np.array([grey, bright, *np.indices(bright.shape) + 0.5], np.float32)


@dataclass
class Picture:
    number: int
    planes: np.ndarray
    """(n_planes, 4, height, width). A stack's second plane is another specimen, and the sharper."""
    pixel_size: float


@dataclass
class Done:
    """A piece of work, and what it was done on."""

    kind: str
    name: str
    specimen: tuple
    text: str = ""
    place: np.ndarray = None
    """The corners of its box on the specimen."""
    change: int = None
    is_owed: bool = True
    """Whether it must be in use or else be announced. It is not, once it is undone or replaced."""
    may_wait: bool = False
    """Whether anything but a turn, a mirror or a resize has happened since."""


class Laboratory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.root = Path(self.scratch.name).resolve() / "here"
        self.patch = patch = pytest.MonkeyPatch()
        patch.setenv("LOOKALIKE_HOME", f"{self.scratch.name}/home")
        # Nothing is searched for, so nothing but thumbnails is computed.
        patch.setattr(
            "lookalike.collection.indexing.indexer.indexed_representations",
            lambda _: [Thumbnails()],
        )
        patch.setattr("lookalike.collection.indexing.indexer.Indexer._prepare", lambda *_: None)
        self.pictures, self.done, self.elsewhere, self.replaced = {}, [], [], set()
        self.fresh, self.collection = itertools.count(), None

    @initialize(tiles=st.sampled_from([(1, 1), (2, 2)]), first=PICKS)
    def start(self, tiles, first):
        self.fresh = itertools.count(1000 * first)
        self.options = {"tiles": tiles, "plane": "first", "margin": MARGINS[0]}
        self.root.mkdir()
        for name in NAMES:
            self.photograph(name)
        self.reopen()

    def teardown(self):
        if self.collection:
            self.collection.close()
        self.patch.undo()
        self.scratch.cleanup()

    def photograph(self, name):
        numbers = [next(self.fresh) for _ in range(1 + (name == "stack.tif"))]
        planes = np.array(
            [specimen(n, contrast) for n, contrast in zip(numbers, (8, 16), strict=False)]
        )
        planes[0, GREY] = gaussian_filter(planes[0, GREY], 0.7 * (len(planes) - 1))
        self.pictures[name] = Picture(numbers[0], planes, 1e-6 * (1 + numbers[0] % 7))
        self.write(name)

    def write(self, name):
        grey = self.pictures[name].planes[:, GREY].clip(0, 255).round().astype(np.uint8)
        tifffile.imwrite(self.root / name, grey, imagej=True, metadata={"axes": "ZYX"})

    def open(self, root):
        collection = Collection.open(root, folder_labels=False, **self.options)
        collection.update()
        return collection

    def reopen(self):
        if self.collection:
            self.collection.close()
        self.collection = self.open(self.root)
        self.check()

    def shown(self, name):
        """The specimen that a file shows under the settings, and its layers."""
        picture = self.pictures[name]
        plane = -1 if self.options["plane"] == "sharpest" else 0
        return (picture.number, plane % len(picture.planes)), picture.planes[plane]

    def layers_of(self, item):
        (top, _, _, left), (row, column) = self.options["margin"], divmod(item.picture.tile, 2)
        height, width = item.picture.height, item.picture.width
        whole = self.shown(item.file)[1]
        return whole[:, top + row * height :, left + column * width :][:, :height, :width]

    def items(self, collection, name):
        return [item for item in collection.listing_with_excluded if item.file == name]

    # What happens to the files and the settings

    def edited(self, name, planes, *, may_wait=False):
        self.pictures[name].planes = planes
        self.write(name)
        self.excuse(lambda done: may_wait and done.name == name)
        self.collection.update()
        self.check()

    def excuse(self, applies):
        for done in self.done:
            done.may_wait |= applies(done)

    @rule(name=FILES, turns=st.integers(0, 3), mirrored=st.booleans())
    def turn(self, name, turns, mirrored):
        planes = np.rot90(self.pictures[name].planes, turns, axes=(2, 3))
        self.excuse(lambda done: done.kind != "size" and any(self.options["margin"]))
        self.edited(name, planes[..., :: -1 if mirrored else 1])

    @rule(name=FILES, cuts=st.tuples(*[st.integers(0, 12)] * 4))
    def crop(self, name, cuts):
        (top, bottom, left, right), planes = cuts, self.pictures[name].planes
        if min(planes.shape[2:]) >= 80:
            planes = planes[..., top : -bottom or None, left : -right or None]
        self.edited(name, planes, may_wait=True)

    @rule(name=FILES, side=st.sampled_from([64, 80, 96, 120]))
    def resize(self, name, side):
        picture = self.pictures[name]
        height, width = picture.planes.shape[2:]
        if height != width:  # so that its pixels stay square
            side = min(height, width) * (2 if max(height, width) < 90 else 1)
        size = width * side // min(height, width), height * side // min(height, width)
        planes = [
            [np.asarray(Image.fromarray(one.copy()).resize(size, Image.BICUBIC)) for one in layers]
            for layers in picture.planes
        ]
        picture.pixel_size *= width / size[0]
        self.excuse(lambda done: done.kind != "size" and any(self.options["margin"]))
        self.edited(name, np.array(planes))

    @rule(name=FILES)
    def replace(self, name):
        self.photograph(name)
        self.replaced.add(name)
        self.edited(name, self.pictures[name].planes, may_wait=True)

    @rule(plane=st.sampled_from(["first", "sharpest"]), margin=st.sampled_from(MARGINS))
    def change_settings(self, plane, margin):
        self.options |= {"plane": plane, "margin": margin}
        self.excuse(lambda done: done.kind != "size" or done.name == "stack.tif")
        self.reopen()

    # What the user does

    def work(self, collection, kind, name, pick):
        items, text = self.items(collection, name), f"work {next(self.fresh)}"
        item, (shown, whole) = items[pick % len(items)], self.shown(name)
        layers, change = self.layers_of(item), None
        if kind == "strokes":
            phase, width = pick % 2, 2 + whole.shape[1] // 12
            inside = minimum_filter(whole[BRIGHT].round() == phase, width)
            inside[np.arange(len(inside)) // 4 % 3 != pick % 3] = False
            # Another store numbers the classes the other way round.
            names = ["dark", "bright"][:: 1 if collection is self.collection else -1]
            blank = StrokeSet("set", dict(enumerate(names, 1)), key="shared")
            [own] = collection.strokes.unpainted() or [blank]
            number = {v: k for k, v in own.classes.items()}[["dark", "bright"][phase]]
            if not inside.any():
                return None
            dab = Dab(Field.of(item), inside.shape, (0, 0), inside)
            change = collection.strokes.paint(own, dab, number)
        elif kind == "size":
            change = collection.set_pixel_size(item, self.pictures[name].pixel_size)
        elif kind == "label":
            change = collection.set_labels({item: text})
        elif kind == "exclusion":
            if len(collection.items) == 1:
                return None
            change = collection.exclude(item)
        else:
            x, y = 2 + pick % 7, 2 + pick // 7 % 7
            top, _, _, left = self.options["margin"] if not item.part else MARGINS[0]
            collection.save_search(text, item, region=(left + x, top + y, 14, 16))
            layers = layers[:, y : y + 16, x : x + 14]
        return Done(kind, name, shown, text, self.box_of(layers), change and change.number)

    def box_of(self, layers):
        return np.array([layers[DOWN:].min(axis=(1, 2)), layers[DOWN:].max(axis=(1, 2))])

    def release(self, one):
        """Work of one kind on one file may be replaced or undone by another such."""
        for done in self.done:
            if (done.kind, done.name) == (one.kind, one.name) and done.kind != "region":
                done.is_owed = False

    KINDS = st.sampled_from(["strokes", "strokes", "size", "label", "exclusion", "region"])

    def did(self, kind, name, pick):
        if done := self.work(self.collection, kind, name, pick):
            if kind == "label":
                self.release(done)
            self.done.append(done)
        self.check()

    @rule(name=FILES, pick=PICKS)
    def paint(self, name, pick):
        self.did("strokes", name, pick)

    @rule(name=FILES)
    def type_a_pixel_size(self, name):
        self.did("size", name, 0)

    @rule(name=FILES, pick=PICKS)
    def label(self, name, pick):
        self.did("label", name, pick)

    @rule(name=FILES, pick=PICKS)
    def save_a_region(self, name, pick):
        for done in [done for done in self.done if done.kind == "region"][:-1]:
            self.collection.delete_search(done.text)
            self.done = [other for other in self.done if other is not done]
        self.did("region", name, pick)

    @rule(name=FILES, pick=PICKS)
    def exclude_or_include(self, name, pick):
        if excluded := [item for item in self.collection.excluded if item.file == name]:
            self.collection.include(excluded)
            self.release(Done("exclusion", name, ()))
            self.check()
        else:
            self.did("exclusion", name, pick)

    @precondition(lambda self: any(done.change for done in self.done))
    @rule(pick=PICKS, again=st.booleans())
    def undo(self, pick, again):
        changes = [done for done in self.done if done.change]
        done = changes[pick % len(changes)]
        with suppress(LookalikeError):  # later changes have replaced it
            reverting = self.collection.undo(done.change)
            if again:
                self.collection.undo(reverting)
            else:
                for other in [one for one in self.done if one.change == done.change]:
                    self.release(other)
                    other.is_owed = False  # undoing a merge takes its saved search away too
        self.check()

    @precondition(lambda self: not self.elsewhere)
    @rule(kind=KINDS, name=FILES, pick=PICKS)
    def work_on_a_copy_of_the_folder(self, kind, name, pick):
        copy = shutil.copytree(self.root, self.root.with_name(str(next(self.fresh))))
        with self.open(copy) as other:
            done = self.work(other, kind, name, pick)
        shutil.rmtree(copy)
        self.elsewhere = [(copy, done)] if done else []
        self.check()

    @precondition(lambda self: self.elsewhere)
    @rule()
    def merge(self):
        copy, done = self.elsewhere.pop()
        with suppress(LookalikeError):  # every picture has been edited since
            change = self.collection.merge(copy)
            self.release(done)  # the later of two wins
            done.change, done.may_wait = change and change.number, True
            done.is_owed = done.kind in ("strokes", "size", "region")
            self.done.append(done)
            tally["merges"] += 1
        self.check()

    @precondition(lambda self: self.collection.doubts)
    @rule()
    def settle_a_doubt(self):
        """The user owns a file that has never been replaced, and disowns any other."""
        doubt = self.collection.doubts[0]
        self.collection.settle(doubt, same=doubt.was not in self.replaced)
        for done in self.done:
            done.is_owed &= done.name != doubt.was
        self.check()

    # The oracle

    def check(self):
        tally["steps"] += 1
        collection, in_use = self.collection, set()
        for strokes in map(collection.strokes.with_paint, collection.strokes.unpainted()):
            for field, paint in strokes.strokes.items():
                self.measure(field.item, paint, strokes.classes)
                in_use.add(("strokes", field.item.file))
        for item in collection.listing_with_excluded:
            if item.pixel_size:
                true = self.pictures[item.file].pixel_size
                area = item.pixel_size**2 * item.pixel_aspect
                assert area == pytest.approx(true**2, rel=0.02, abs=0), "a wrong area"
                in_use.add(("size", item.file))
            if item.label:
                [done] = [done for done in self.done if done.text == item.label]
                assert self.is_on(done, item), "a label on other pixels"
                in_use.add(("label", done.text))
            if item.is_excluded:
                own = [d for d in self.done if d.kind == "exclusion" and self.is_on(d, item)]
                assert own, "other pixels are excluded"
                in_use |= {("exclusion", done.text) for done in own}
        for done in (done for done in self.done if done.kind == "region"):
            with suppress(LookalikeError):
                self.check_region(done, collection.saved_search(done.text))
                in_use.add(("region", done.text))
        self.check_that_nothing_is_lost(in_use)

    def measure(self, item, paint, classes):
        """Take each class for the phase under its strokes, and compare its share with the truth."""
        whole = self.shown(item.file)[1]
        numbers, is_bright = paint.dense(whole.shape[1:]), whole[GREY] > 125
        for number in paint.counts:
            if (under := is_bright[numbers == number]).size:
                share = (is_bright == (under.mean() > 0.5)).mean()
                true = (whole[BRIGHT].round() == (classes[number] == "bright")).mean()
                assert share == pytest.approx(true, abs=0.02), "a wrong share"
                assert (under == (classes[number] == "bright")).mean() > 0.95, "stray strokes"
                tally["measurements"] += 1

    def is_on(self, done, item):
        shown = self.shown(item.file)[0]
        if not item.part:
            return shown[0] == done.specimen[0]
        miss = np.abs(self.box_of(self.layers_of(item)) - done.place)
        return shown == done.specimen and (miss < 0.3 * np.ptp(done.place, axis=0)).all()

    def check_region(self, done, query):
        layers = self.layers_of(query.image)
        left, top, right, bottom = np.rint(query.region.box * np.tile(layers.shape[:0:-1], 2))
        box = self.box_of(layers[:, int(top) : int(bottom), int(left) : int(right)])
        assert self.shown(query.image.file)[0] == done.specimen, "a region on another specimen"
        assert np.abs(box - done.place).max() < 4, "a region on other pixels"

    def check_that_nothing_is_lost(self, in_use):
        collection = self.collection
        kinds = {"strokes": "strokes", "size": "pixel size", "region": "saved search"}
        told = {(one.kind, one.id.partition("#")[0]) for one in collection.set_aside}
        in_doubt = {doubt.was for doubt in collection.doubts}
        excluded = {item.file for item in collection.excluded}
        for done in (done for done in self.done if done.is_owed):
            key = done.name if done.kind in ("strokes", "size") else done.text
            if (done.kind, key) in in_use:
                tally["in use"] += 1
                continue
            tally["waiting"] += 1
            is_told = done.name in in_doubt or (kinds.get(done.kind, "tile"), done.name) in told
            assert is_told or (done.kind == "region" and done.name in excluded), f"lost: {done}"
            assert done.may_wait or done.name in excluded, f"not carried: {done}"


def run(n_runs, number=0):
    limits = settings(
        max_examples=n_runs,
        stateful_step_count=STEPS_IN_A_RUN,
        deadline=None,
        database=None,
        derandomize=False,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(Laboratory), settings=limits)


@pytest.mark.slow
def test_every_measurement_is_right_or_its_work_is_set_aside():
    run(4)
    assert min(tally["measurements"], tally["in use"], tally["waiting"]) > 0


@pytest.mark.slow
def test_it_fails_if_work_is_not_bound_to_its_pixels(monkeypatch):
    judge = Anchors.placement

    def stays_where_it_was(self, old, new, **options):
        return judge(self, old, new, **options) and Placement()

    monkeypatch.setattr(Anchors, "placement", stays_where_it_was)
    with pytest.raises(AssertionError, match=r"a wrong|stray strokes|other pixels"):
        run(40)


if __name__ == "__main__":
    for number in itertools.count(int(sys.argv[2]) if sys.argv[2:] else 1):
        run(20, number)
        print(number, dict(tally), flush=True)
        if tally["steps"] >= int(sys.argv[1]):
            break
