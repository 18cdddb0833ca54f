"""Segmenting, beside a random forest on scikit-image's features, which is ilastik's kind."""

import time

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import lookalike
from benchmarks import painted
from benchmarks.common import apart, milliseconds, parser, peak_memory, scratch_home, timed
from benchmarks.window import click, pause, run_until
from lookalike import Progress
from lookalike.items.fields import Field
from lookalike.segmentation.applying import segment_field
from lookalike.segmentation.training import Trainer
from lookalike_gui.window import Window, prepare_application


def forest_features(pixels):
    return multiscale_basic_features(pixels, sigma_min=1, sigma_max=16)


def fit_forest(pictures, strokes):
    samples = np.vstack([forest_features(p)[s > 0] for p, s in zip(pictures, strokes, strict=True)])
    classes = np.concatenate([one[one > 0] for one in strokes])
    return RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(samples, classes)


def forest_mask(forest, pixels):
    features = forest_features(pixels)
    return forest.predict(features.reshape(-1, features.shape[2])).reshape(pixels.shape)


def indexed(home, pictures):
    (folder := home / "pictures").mkdir()
    for place, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{place}.tif")
    collection = lookalike.Collection.open(folder)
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


def report_materials(data):
    def read(folder, kind):
        paths = sorted((data / "superalloy" / folder).glob(f"{kind}*"))
        return [np.asarray(Image.open(path)) for path in paths]

    pictures = read("images", "train") + read("images", "test")
    report_iou("superalloy", pictures, read("strokes", "train"), np.array(read("masks", "test")))
    pictures, truth, strokes = zip(*map(painted.layers, range(20, 28)), strict=True)
    report_iou("made-up layers", pictures, strokes[:4], np.array(truth[4:]))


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
                timed(segment_field, segmenter, None, Field.of(item))[0],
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
        pause(2)
        for place in range(12):
            run_until(lambda: not jobs.running)
            began = time.perf_counter()
            click(canvas, canvas.rect().center() + QPoint(15 * place, 0))
            run_until(lambda: "outline" in jobs.running)
            run_until(lambda: "outline" not in jobs.running or "options" in jobs.running)
            canvas.repaint()
            waits.append(time.perf_counter() - began)
        window.close()
    print(f"from a stroke to the whole image's outlines: {milliseconds(waits)}")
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
