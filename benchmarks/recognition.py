"""Liu, Srivastava and Wang's Tables I to V: our rates, with the paper's in brackets."""

import statistics
from contextlib import contextmanager

import numpy as np
from PIL import Image
from scipy import ndimage

import lookalike
from benchmarks.common import parser, scratch_home, timed
from lookalike import Progress
from lookalike.images.moving import Move
from lookalike.jobs import final
from lookalike.recognition.recogniser import available_recognisers, recognisers
from lookalike.recognition.trials import Condition, RecogniseOptions, recognising
from lookalike.spectral.banks import default_bank
from lookalike.spectral.histograms import edges, histograms

EIGHT = ["pca", "ica", "fda", "rca", "shpca", "shica", "shfda", "shrca"]
# The paper's figures, in per cent. SNoW's and the SVM's are from Yang, Roth and Ahuja (2000).
TABLE_1 = {
    "pca": (98.6, 96.7, 87.2, 75.8),
    "ica": (98.6, 96.5, 87.9, 76.0),
    "rca": (98.6, 96.3, 87.0, 75.4),
    "fda": (97.6, 92.6, 82.1, 56.8),
    "SNoW": (95.8, 92.3, 85.1, 81.5),
    "svm": (96.0, 91.3, 84.8, 78.5),
    "shpca": (99.4, 97.1, 89.3, 82.9),
    "shica": (99.4, 97.0, 89.2, 82.7),
    "shrca": (99.4, 96.9, 89.1, 83.0),
    "shfda": (99.9, 98.9, 94.4, 87.4),
}
TABLE_2 = {
    "pca": (93.3, 81.7, 46.4, 32.3, 4.9),
    "ica": (93.2, 81.9, 46.8, 32.3, 5.1),
    "shpca": (94.7,) * 5,
    "shica": (94.6,) * 5,
}
TABLE_3_FIRST = {
    "pca": (93.3, 91.6, 83.2, 60.8, 38.1),
    "ica": (93.2, 91.7, 82.6, 61.8, 39.0),
    "shpca": (94.7, 93.4, 89.5, 79.4, 66.3),
    "shica": (94.6, 93.2, 89.2, 79.0, 66.1),
}
TABLE_3_THREE = {
    "pca": (96.9, 96.5, 93.7, 80.8, 60.6),
    "ica": (96.9, 96.5, 93.6, 81.3, 60.9),
    "shpca": (97.1, 96.9, 95.9, 92.5, 83.0),
    "shica": (97.0, 96.9, 95.9, 92.3, 82.8),
}
TABLE_4 = {
    "pca": (94.5, 88.0, 89.0, 80.7),
    "ica": (94.0, 86.0, 89.0, 75.4),
    "fda": (98.9, 96.3, 95.5, 91.1),
    "rca": (85.6, 73.7, 79.5, 65.7),
    "shpca": (98.5, 94.6, 95.0, 87.9),
    "shica": (98.15, 94.1, 94.0, 87.86),
    "shfda": (99.3, 98.5, 98.0, 95.7),
    "shrca": (96.2, 90.2, 92.5, 84.6),
}
TABLE_5 = {
    "pca": (22.8, 24.2, 21.1),
    "ica": (23.2, 25.4, 21.6),
    "fda": (57.5, 60.8, 17.6),
    "rca": (17.8, 19.5, 16.5),
    "shpca": (94.2, 95.3, 92.8),
    "shica": (93.8, 94.9, 92.7),
    "shfda": (97.9, 98.5, 97.1),
    "shrca": (88.3, 89.8, 87.0),
}


def table(title, columns, paper):
    """In Markdown. `columns` has, under each heading, the results and the rate to take of them."""
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    ours = next(iter(columns.values()))[0]
    for name in [
        *(n for n in recognisers() if n in ours),
        *(n for n in paper if n not in recognisers()),
    ]:
        cells = [
            (f"{100 * getattr(found[name], rate):.2f} " if name in found else "")
            + (f"({paper[name][place]})" if name in paper else "")
            for place, (found, rate) in enumerate(columns.values())
        ]
        print(f"| `{name}` | {' | '.join(cell.strip() for cell in cells)} |", flush=True)


@contextmanager
def opened(folder, tiles=None):
    with scratch_home(), lookalike.Collection.open(folder, tiles=tiles) as collection:
        collection.update()
        yield collection


def run(collection, conditions, **options):
    return final(recognising(collection, RecogniseOptions(**options), conditions, Progress()))


def report_objects(data, methods, _):
    with opened(data / "coil-100-grey32", (1, 72)) as objects:
        found = run(
            objects, [Condition(n) for n in (36, 18, 8, 4)], spacing="even", methods=methods
        )
        columns = {f"{c.train} views": (results, "mean") for c, results in found.items()}
        table("Table I: COIL-100", columns, TABLE_1)
        shifts = [Move(*shift) for shift in ((0, 0), (2, 0), (0, 2), (2, 2), (4, 4))]
        turns = [Move(degrees=degrees) for degrees in (0, 5, 10, 15, 20)]
        conditions = [Condition(12, move) for move in shifts + turns]
        found = run(objects, conditions, spacing="even", methods=list(TABLE_2))
    columns = {f"{m.right} / {m.down}": (found[12, m], "mean") for m in shifts}
    table("Table II: COIL-100, 12 views, shifted right / down", columns, TABLE_2)
    for name, rate, paper in (
        ("first", "mean", TABLE_3_FIRST),
        ("in three", "top3", TABLE_3_THREE),
    ):
        columns = {f"{m.degrees}°": (found[12, m], rate) for m in turns}
        table(f"Table III: COIL-100, 12 views, turned; right {name}", columns, paper)


def report_faces(data, methods, trials):
    with opened(data / "orl") as faces:
        eight = [name for name in methods if name in EIGHT] or EIGHT
        seconds, five = timed(lookalike.recognise, faces, train=5, trials=trials, methods=eight)
        if others := [name for name in methods if name not in EIGHT]:
            five |= lookalike.recognise(faces, train=5, trials=trials, methods=others)
        three = lookalike.recognise(faces, train=3, trials=trials, methods=list(five))
    columns = {
        f"{rate.capitalize()}, {count} faces": (found, rate)
        for rate in ("mean", "worst")
        for count, found in ((5, five), (3, three))
    }
    table(f"Table IV: ORL, {trials} trials", columns, TABLE_4)
    print(f"\n{trials} trials of {len(eight)} methods on 5 faces: {seconds:.0f} s")


def report_textures(data, methods, trials):
    with scratch_home() as home:
        (folder := home / "textures").mkdir()
        for number in range(1, 41):
            texture = Image.open(data / f"brodatz/D{number}.gif").convert("L")
            texture.resize((256, 256), Image.Resampling.LANCZOS).save(folder / f"D{number}.png")
        with opened(folder, (8, 8)) as textures:
            found = lookalike.recognise(textures, train=32, trials=trials, methods=methods)
    columns = {rate.capitalize(): (found, rate) for rate in ("mean", "best", "worst")}
    table(f"Table V: textures, {trials} trials", columns, TABLE_5)


def with_scipy(pixels, bank):
    return [
        np.histogram(
            ndimage.convolve(pixels.astype(float), one.kernel(1)[..., 0], mode="wrap"),
            [-np.inf, *edges(one), np.inf],
        )[0]
        for one in bank
    ]


def report_speed(data, *_):
    texture, bank = np.asarray(Image.open(data / "brodatz/D1.gif").convert("L")), default_bank()
    print()
    for height, width in ((32, 32), (112, 92), (256, 256)):
        pixels = texture[:height, :width]
        assert np.abs(histograms(pixels, bank) - with_scipy(pixels, bank)).max() <= 1
        pairs = [[timed(f, pixels, bank)[0] for f in (histograms, with_scipy)] for _ in range(15)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"Histograms at {width}x{height}: {ours * 1000:.2f} ms, {theirs / ours:.1f}x scipy")


REPORTS = {
    "speed": report_speed,
    "objects": report_objects,
    "faces": report_faces,
    "textures": report_textures,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=REPORTS, help="the default is all")
    arguments.add_argument("--method", action="append", help="the default is all available")
    arguments.add_argument("--trials", type=int, default=100)
    options = arguments.parse_args()
    for name in options.only or REPORTS:
        REPORTS[name](options.data, options.method or available_recognisers(), options.trials)


if __name__ == "__main__":
    main()
