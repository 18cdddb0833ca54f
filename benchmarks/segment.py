"""Segmenting, beside a random forest on scikit-image's features, which is ilastik's kind."""

import time
from dataclasses import replace

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication
from scipy import ndimage
from scipy.stats import binomtest
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import jaccard_score

import lookalike
from benchmarks import painted
from benchmarks.common import apart, milliseconds, parser, peak_memory, scratch_home, timed
from benchmarks.window import click, pause, run_until
from lookalike import Progress
from lookalike.items.fields import Field, fields_of
from lookalike.jobs import final
from lookalike.segmentation import PREVIOUS, MaskSource, ObjectOptions, scores_in_words, segmenting
from lookalike.segmentation.applying import segment_field
from lookalike.segmentation.training import Trainer
from lookalike_gui.window import Window, prepare_application

MATERIALS = ("superalloy", "coating")


def forest_features(pixels):
    return multiscale_basic_features(pixels, sigma_min=1, sigma_max=16)


def fit_forest(pictures, strokes):
    samples = np.vstack([forest_features(p)[s > 0] for p, s in zip(pictures, strokes, strict=True)])
    classes = np.concatenate([one[one > 0] for one in strokes])
    return RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(samples, classes)


def forest_mask(forest, pixels):
    features = forest_features(pixels)
    return forest.predict(features.reshape(-1, features.shape[2])).reshape(pixels.shape)


def write(folder, pictures):
    folder.mkdir()
    for place, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{place}.tif")
    return folder


def indexed(home, pictures, name="pictures"):
    collection = lookalike.Collection.open(write(home / name, pictures))
    collection.update()
    return collection


def masks_by_each(pictures, strokes):
    """The first pictures have the strokes."""
    forest = fit_forest(pictures[: len(strokes)], strokes)
    masks = {"forest": np.array([forest_mask(forest, pixels) for pixels in pictures])}
    with scratch_home() as home, indexed(home, pictures) as collection:
        for rule in ("mpe", "best"):
            given = dict(zip(collection.items, strokes, strict=False))
            found = lookalike.segment(collection, given, rule=rule)
            masks[rule] = np.array([found.mask(image) for image in found.images])
    return masks, found.summary


def report_iou(name, pictures, strokes, truth):
    masks, summary = masks_by_each(pictures, strokes)
    print(f"{name}: {summary}")
    for rule, found in masks.items():
        pairs = [(found[len(strokes) :] == n, truth == n) for n in np.unique(truth)]
        ious = np.array([100 * (a & b).sum() / (a | b).sum() for a, b in pairs])
        errors = np.array([100 * np.abs(a.mean((1, 2)) - b.mean((1, 2))).mean() for a, b in pairs])
        print(
            f"  {rule:6} mean IoU {ious.mean():.1f} {ious.round(1)}; "
            f"an image's share is off by {errors.mean():.2f} points {errors.round(2)}"
        )


def material(data, name):
    """The painted pictures and then the others, the strokes, and the others' true masks."""

    def read(folder, kind):
        return [np.asarray(Image.open(p)) for p in sorted((data / name / folder).glob(f"{kind}*"))]

    pictures = read("images", "train") + read("images", "test")
    return pictures, read("strokes", "train"), np.array(read("masks", "test"))


def report_materials(data):
    for name in MATERIALS:
        report_iou(name, *material(data, name))


def add_correction(masks, truth, strokes):
    """Paint a stroke of the true class through the middle of the widest wrong region."""
    depths = np.array([ndimage.distance_transform_edt(np.pad(w, 1)) for w in masks != truth])
    place, row, column = np.unravel_index(depths[:, 1:-1, 1:-1].argmax(), truth.shape)
    box = place, slice(max(row - 4, 0), row + 5), slice(max(column - 30, 0), column + 30)
    strokes[box][truth[box] == truth[place, row, column]] = truth[place, row, column]


def report_steadiness(_):
    """Correct three made-up pictures stroke by stroke, as in the window, and score two others."""
    for make in (painted.precipitates, painted.layers, painted.coatings):
        pictures, truth, strokes = map(np.array, zip(*map(make, range(20, 25)), strict=True))
        trainer, previous, ious = Trainer(), {}, []
        with scratch_home() as home, indexed(home, pictures) as collection:
            for _ in range(6):
                given = dict(zip(collection.items, strokes[:3], strict=False))
                given = replace(collection.strokes.resolve(given, Progress()), options=previous)
                options = trainer.choose(given, Progress())
                previous = {PREVIOUS: [options.scale, options.normalised]}
                source, fields = MaskSource.of_strokes(given), fields_of(collection.items)
                found = final(segmenting(collection, source, fields, Progress(), options))
                masks = np.array([found.mask(image) for image in found.images])
                ious.append(
                    100 * jaccard_score(truth[3:].ravel(), masks[3:].ravel(), average="macro")
                )
                add_correction(masks[:3], truth[:3], strokes)
        print(f"made-up {make.__name__}: mean IoU after each stroke {np.round(ious, 1)}")


def report_intervals(found, truth, n_trials=200):
    """Let the true masks answer 100 points, and compare with Wilson's interval on those alone."""
    masks = {image.id: mask for image, mask in zip(found.images, truth, strict=True)}
    points = found.points(100 * n_trials)
    answers = [(point, str(masks[point.id][point.row, point.column])) for point in points]
    trials = [answers[start : start + 100] for start in range(0, len(answers), 100)]
    estimates = list(map(found.corrected, trials))
    for number, name in found.classes.items():
        (_, low, high), true = (
            np.transpose([one[name] for one in estimates]),
            (truth == number).mean(),
        )
        counts = (sum(answer == name for _, answer in trial) for trial in trials)
        alone = [np.ptp(binomtest(count, 100).proportion_ci(method="wilson")) for count in counts]
        print(
            f"  {name}: {true:.1%} is held in {np.mean((low <= true) & (true <= high)):.1%}"
            f" of trials by an interval {np.mean(high - low):.1%} wide against {np.mean(alone):.1%}"
        )


def report_saved(data):
    """Train on each material, and apply the saved segmenter to other folders."""
    for name, other in zip(MATERIALS, MATERIALS[::-1], strict=True):
        pictures, strokes, truth = material(data, name)
        tests = np.array(pictures[len(strokes) :])
        with scratch_home() as home:
            with indexed(home, pictures[: len(strokes)]) as collection:
                found = lookalike.segment(
                    collection, dict(zip(collection.items, strokes, strict=True))
                )
                found.save_segmenter(saved := home / "saved.segmenter")
            print(f"{name}: {found.summary}")
            for roll in (0, 300):
                with indexed(home, np.roll(tests, roll, axis=1), f"rolled {roll}") as collection:
                    write(home / f"truth {roll}", np.roll(truth, roll, axis=1))
                    for split in (False, True)[: 1 if roll else 2]:
                        found = lookalike.segment(collection, segmenter=saved, split=split)
                        print(
                            f" rolled by {roll}, split {split}, unfamiliar",
                            [one.unfamiliar for one in found.images],
                        )
                        for line in scores_in_words(found.score(home / f"truth {roll}"), False):
                            print(f"  {line}")
                    if not roll:
                        report_intervals(found, truth)
            with indexed(home, material(data, other)[0][:2], "others") as collection:
                found = lookalike.segment(collection, segmenter=saved)
                print(f" on {other}, unfamiliar", [one.unfamiliar for one in found.images])


def report_mosaics(data):
    textures, rights = sorted((data / "brodatz").iterdir()), []
    for seed in range(20):
        pixels, truth, strokes = painted.mosaic(textures, seed)
        masks, _ = masks_by_each([pixels], [strokes])
        rights.append([100 * (mask == truth).mean() for mask in masks.values()])
    for rule, own in zip(masks, np.transpose(rights), strict=True):
        print(f"mosaics, {rule:6} {own.mean():.1f}% right; the worst {own.min():.1f}%")


def megapixel(data):
    """Four of the superalloy's painted images as one."""
    sets = (sorted((data / "superalloy" / name).glob("train*")) for name in ("images", "strokes"))
    return [
        np.block([[np.asarray(Image.open(p)) for p in paths[n::2]] for n in (0, 1)])
        for paths in sets
    ]


def report_speed(data):
    pixels, strokes = megapixel(data)
    forest = fit_forest([pixels], [strokes])
    with scratch_home() as home, indexed(home, [pixels]) as collection:
        [item], trainer = collection.items, Trainer()
        given = collection.strokes.resolve({item: strokes}, Progress())
        choosing, options = timed(trainer.choose, given, Progress())
        segmenter = trainer.fit(given, options, Progress())
        pairs = [
            (
                timed(segment_field, segmenter, ObjectOptions(), None, (Field.of(item), []))[0],
                timed(forest_mask, forest, pixels)[0],
            )
            for _ in range(5)
        ]
    ours, theirs = np.median(pairs, axis=0)
    print(f"a megapixel: {options.summary} Choosing takes {choosing:.1f} s")
    print(f"  the whole: {ours:.2f} s against the forest's {theirs:.2f}: {ours / theirs:.2f} times")


def report_window(data):
    pixels, strokes = megapixel(data)
    forest = timed(lambda: forest_mask(fit_forest([pixels], [strokes]), pixels))[0]
    prepare_application(QApplication([]))
    with scratch_home() as home, indexed(home, [pixels]) as collection:
        collection.save_strokes("Phases", {collection.items[0]: strokes})
        (window := Window()).show()
        window.start(collection.folder)
        window.show_workspace("Segment")
        canvas, jobs, waits = window.workspace("Segment").painter.canvas, window.state.jobs, []
        costs = []
        pause(2)
        for place in range(12):
            run_until(lambda: not jobs.running)
            began, used = time.perf_counter(), time.process_time()
            click(canvas, canvas.rect().center() + QPoint(15 * place, 0))
            run_until(lambda: "outline" in jobs.running)
            run_until(lambda: "outline" not in jobs.running or "options" in jobs.running)
            canvas.repaint()
            waits.append(time.perf_counter() - began)
            costs.append(time.process_time() - used)
        window.close()
    print(f"from a stroke to the whole image's outlines: {milliseconds(waits)}")
    print(f"  in processor time, on all cores together: {milliseconds(costs)}")
    print(f"  {np.median(waits) / forest:.2f} times the forest's {forest:.2f} s, features included")


def segment_huge(folder, strokes):
    with peak_memory() as peak, lookalike.Collection.open(folder) as collection:
        collection.update()
        seconds, found = timed(lookalike.segment, collection, strokes, out=folder.with_name("out"))
    return seconds, peak(), found.summary


def report_memory(data):
    pixels, strokes = megapixel(data)
    with scratch_home() as home:
        whole = np.zeros((10_000, 10_000), np.uint8)
        whole[: len(strokes), : len(strokes)] = strokes
        deep = np.tile(pixels, (10, 10))[:10_000, :10_000] * np.uint16(257)
        for name, picture in (("images/huge.tif", deep), ("strokes/huge.png", whole)):
            (home / name).parent.mkdir()
            Image.fromarray(picture).save(home / name)
        seconds, peak, summary = apart(segment_huge, home / "images", home / "strokes")
    print(f"100 megapixels of 16 bits: {seconds:.0f} s in {peak / 1e9:.2f} GB. {summary}")


def main():
    parts = {
        "materials": report_materials,
        "saved": report_saved,
        "steadiness": report_steadiness,
        "mosaics": report_mosaics,
        "speed": report_speed,
        "window": report_window,
        "memory": report_memory,
    }
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=parts, action="append")
    options = arguments.parse_args()
    for name in options.only or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
