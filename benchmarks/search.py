"""What `best` adds: regions and heat maps, marks, switches, and copies."""

import io
from functools import partial

import numpy as np
from PIL import Image

import lookalike
from benchmarks.common import indexed, milliseconds, parser, scratch_home, timed
from lookalike import Progress, Query
from lookalike.jobs import final, run_tasks
from lookalike.networks import installed
from lookalike.validation.metrics import average_precision

N_MOSAICS, CROP, PATCH = 200, 128, 64
DIVIDE = 384  # mosaics are cut from the left of this column, and queries from its right


def report_mosaics(data):
    textures = [
        np.asarray(Image.open(data / f"brodatz/D{n}.gif").convert("L")) for n in range(1, 113)
    ]
    rng = np.random.default_rng(0)

    def cut(texture, side, left, right):
        y, x = rng.integers(640 - side), rng.integers(left, right - side)
        return textures[texture][y : y + side, x : x + side]

    contents = [rng.choice(len(textures), 4, replace=False).tolist() for _ in range(N_MOSAICS)]
    with scratch_home() as home:
        (folder := home / "mosaics").mkdir()
        for number, four in enumerate(contents):
            crops = [cut(texture, CROP, 0, DIVIDE) for texture in four]
            Image.fromarray(np.block([crops[:2], crops[2:]])).save(folder / f"{number}.png")
        with lookalike.Collection.open(folder) as collection:
            collection.update()
            rows, firsts, lasts = [], [], []
            for texture in [four[place] for place in (0, 3) for four in contents]:
                query = Query(cut(texture, PATCH, DIVIDE, 640), region=(0, 0, PATCH, PATCH))
                rankings = collection.queries.rankings(query, Progress())
                (first, rough), (second, ranking) = timed(next, rankings), timed(final, rankings)
                firsts, lasts = [*firsts, first], [*lasts, first + second]
                hits = [one.hits(1)[0] for one in (rough, ranking)]
                fours = [contents[int(hit.item.path.stem)] for hit in hits]
                heat = collection.explain(query, hits[1]).on_hit
                y, x = np.unravel_index(heat.argmax(), heat.shape)
                quarter = 2 * (2 * y // heat.shape[0]) + 2 * x // heat.shape[1]
                rows.append([*(texture in four for four in fours), fours[1][quarter] == texture])
    rough, right, peak = np.mean(rows, axis=0)
    print(f"Mosaics, {len(rows)} queries: {right:.1%} first ({rough:.1%} by the models alone)")
    print(f"  first, and the heat map peaks in the right quarter: {peak:.1%}")
    print(f"  first results: {milliseconds(firsts)}; final: {milliseconds(lasts)}", flush=True)


def report_marks(data):
    with indexed(data, "corel-1k") as collection:

        def precisions(item):
            plain = [hit.item for hit in collection.search(item, top=40)]
            more = [other for other in plain[:20] if other.label == item.label]
            less = [other for other in plain[:20] if other.label != item.label]
            marked = [hit.item for hit in collection.search(item, more=more, less=less)]
            return [
                np.mean([o.label == item.label for o in found]) for found in (plain[20:], marked)
            ]

        queries = collection.items[::4]
        before, after = np.mean(list(run_tasks(precisions, queries, Progress())), axis=0)
    print(f"Marks, {len(queries)} queries: precision over the next 20 {before:.1%} to {after:.1%}")


def rescaled(factor):
    def change(pixels):
        side = round(len(pixels) * factor)
        return np.asarray(Image.fromarray(pixels).resize((side, side), Image.Resampling.LANCZOS))

    return change


CHANGES = {
    "turns": {"turned": np.rot90, "mirrored": np.fliplr},
    "ignore_lighting": {"dimmed to 60%": lambda pixels: np.rint(pixels * 0.6).astype(np.uint8)},
    "scales": {f"rescaled by {factor}": rescaled(factor) for factor in (0.5, 0.6, 0.7, 1.4)},
}


def precision_of(collection, items, change, **options):
    """Mean average precision of altered items as outside queries, each without its own original."""
    collection.search(items[0], **options)  # it may compute features, on every core

    def one(item):
        hits = collection.search(change(collection.read_query(item)), top=None, **options)
        found = [hit.item.label == item.label for hit in hits if hit.item != item]
        return average_precision(np.flatnonzero(found) + 1)

    return np.mean(list(run_tasks(one, items, Progress())))


def report_switches(data):
    with indexed(data, "brodatz") as collection:
        mean_precision = partial(precision_of, collection, items := collection.items[4::9])
        print(
            f"Switches, mAP of {len(items)} middle tiles; with none, {mean_precision(np.array):.1%}"
        )
        for switch, changes in CHANGES.items():
            print(f"  {switch}: unaltered {mean_precision(np.array, **{switch: True}):.1%}")
            for name, change in changes.items():
                on, off = mean_precision(change, **{switch: True}), mean_precision(change)
                print(f"    {name}: {on:.1%} ({off:.1%} with the switch off)", flush=True)


def report_copies(data):
    for name in ("brodatz", "coil-100", "corel-1k"):
        with indexed(data, name) as collection:
            items, counts = collection.items[::10], {}
            for quality in (90, 50, 20):
                counts[quality] = 0
                for item, pixels in zip(items, map(collection.read_query, items), strict=True):
                    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
                    first = collection.search(np.asarray(Image.open(file)), top=1)[0].item
                    counts[quality] += first.picture.key == item.picture.key
        print(f"Copies, {name}: first of {len(items)}, by JPEG quality: {counts}", flush=True)


def turned(degrees):
    """The largest square that lies within the turned tile, so that no corner is made up."""

    def change(pixels):
        angle = np.radians(degrees)
        cut = int(np.ceil(len(pixels) * (1 - 1 / (np.cos(angle) + np.sin(angle))) / 2))
        whole = np.asarray(Image.fromarray(pixels).rotate(degrees, Image.Resampling.BICUBIC))
        return whole[cut:-cut, cut:-cut]

    return change


def zoomed(pixels):
    quarter = len(pixels) // 4
    return rescaled(2)(pixels[quarter:-quarter, quarter:-quarter])


def report_poses(data):
    changes = {
        "turned by 30 degrees": turned(30),
        "turned by 45 degrees": turned(45),
        "zoomed twice": zoomed,
    }
    with indexed(data, "brodatz") as collection:
        items = collection.items[4::9]
        for name, change in changes.items():
            rates = [
                precision_of(collection, items, change, settings=settings)
                for settings in (collection.settings.without_network, collection.settings)
            ]
            print(
                f"Queries {name}, no switch: mAP {rates[1]:.1%}; {rates[0]:.1%} with no network",
                flush=True,
            )


def report_boxes(data):
    with indexed(data, "corel-1k") as collection:
        for settings in (collection.settings.without_network, collection.settings):
            found = []
            for item in collection.items[::20]:
                height, width = item.picture.height, item.picture.width
                box = (width // 4, height // 4, width // 2, height // 2)
                hits = collection.search(item, region=box, top=10, settings=settings)
                found += [hit.item.label == item.label for hit in hits]
            print(
                f"A central box, {settings.blend.title}: {np.mean(found):.1%} of the first ten",
                flush=True,
            )


def report_words(data):
    if problem := installed.problem("words"):
        print(problem)
        return
    with indexed(data, "corel-1k") as collection:
        concepts = sorted({item.label for item in collection.items})
        found = [
            [
                hit.item.label == concept
                for hit in collection.search(words=f"a photo of {concept}", top=100)
            ]
            for concept in concepts
        ]
    print(
        f"Words: {np.mean(found, 0)[:10].mean():.1%} of the first 10, {np.mean(found):.1%} of 100"
    )


REPORTS = {
    "poses": report_poses,
    "boxes": report_boxes,
    "words": report_words,
    "mosaics": report_mosaics,
    "marks": report_marks,
    "switches": report_switches,
    "copies": report_copies,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=REPORTS, help="the default is all")
    options = arguments.parse_args()
    for name in options.only or REPORTS:
        REPORTS[name](options.data)


if __name__ == "__main__":
    main()
