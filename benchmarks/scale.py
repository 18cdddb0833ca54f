"""Corel-1k cut 10x10, at 1,000, 10,000 and 100,000 items. Each step has a process of its own."""

import shutil
import statistics
import time

import numpy as np
from PIL import Image

import lookalike
from benchmarks.common import apart, parser, peak_memory, scratch_home, timed
from lookalike import Progress, Query
from lookalike.ranking import distance, mixture_cues

TILES = (10, 10)


def place(photograph, folder, separate):
    folder.mkdir(parents=True, exist_ok=True)
    if not separate:
        shutil.copy(photograph, folder)
        return
    pixels = np.asarray(Image.open(photograph))
    height, width = np.floor_divide(pixels.shape[:2], TILES)
    for row, column in np.ndindex(TILES):
        tile = pixels[row * height :, column * width :][:height, :width]
        Image.fromarray(tile).save(folder / f"{photograph.stem}-{row}{column}.png")


def index(folder, tiles):
    stages = {}
    progress = Progress(lambda report: stages.setdefault(report.stage, time.perf_counter()))
    with peak_memory() as peak, lookalike.Collection.open(folder, tiles=tiles) as collection:
        seconds, _ = timed(collection.update, progress=progress)
        linking = time.perf_counter() - min(t for s, t in stages.items() if "link" in s.lower())
    return seconds, linking, peak()


def query(folder):
    """Queries are the pixels of tiles, so they are modelled afresh, as outside images are."""
    with peak_memory() as peak, lookalike.Collection.open(folder) as collection:
        items = collection.items[:: len(collection.items) // 50 + 1]
        pictures = list(map(collection.read_query, items))
        first, times, held = timed(collection.search, pictures[0])[0], {}, {}
        for method in ("best", "mpe"):
            collection.search(pictures[0], method=method)
            times[method] = statistics.median(
                timed(collection.search, picture, method=method)[0] for picture in pictures
            )
        memory = peak()
        for method in ("best", "mpe"):
            quick = [top(collection, item, method) for item in items]
            limits = distance.SHORTLIST, mixture_cues.ROUNDS
            distance.SHORTLIST, mixture_cues.ROUNDS = len(collection.items), ()
            whole = [top(collection, item, method) for item in items]
            distance.SHORTLIST, mixture_cues.ROUNDS = limits
            pairs = list(zip(quick, whole, strict=True))
            held[method] = [
                np.mean([np.isin(exact[:20], found[:count]).mean() for found, exact in pairs])
                for count in (
                    distance.SHORTLIST if method == "best" else mixture_cues.ROUNDS[-1][1],
                    20,
                )
            ]
    return first, times, held, memory


def top(collection, item, method):
    return collection.rank(Query(item, method=method), Progress()).order[:5000].copy()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--window", action="store_true", help="also open each in the window")
    arguments.add_argument("--separate", action="store_true", help="save each tile as a file")
    arguments.add_argument("--most", type=int, default=100_000, help="the largest size to measure")
    options = arguments.parse_args()
    photographs = sorted((options.data / "corel-1k").glob("*/*.jpg"))
    before = None
    for size in (n for n in (1000, 10_000, 100_000) if n <= options.most):
        with scratch_home() as home:
            folder = home / "photographs"
            for path in photographs[:: len(photographs) * 100 // size]:
                place(path, folder / path.parent.name, options.separate)
            seconds, linking, index_memory = apart(
                index, folder, None if options.separate else TILES
            )
            first, times, held, query_memory = apart(query, folder)
            before = before or times
            print(
                f"{size:,} items: indexed in {seconds:.0f} s, {linking:.1f} s of it the graph: "
                f"{seconds / size * 1000:.2f} ms an item; {index_memory / 1e9:.2f} GB\n"
                f"  first query {first:.1f} s; searching takes {query_memory / 1e9:.2f} GB"
            )
            for method, median in times.items():
                print(
                    f"  {method}: {median * 1000:.0f} ms, {median / before[method]:.1f}x that at "
                    f"1,000; of the exhaustive top 20, {held[method][0]:.1%} are in its shortlist "
                    f"and {held[method][1]:.1%} in its own top 20",
                    flush=True,
                )
            if options.window:
                from benchmarks.launch import report_large

                report_large(folder)


if __name__ == "__main__":
    main()
