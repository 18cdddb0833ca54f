"""Opening, searching and updating large collections. Each step has a process of its own."""

import json
import os
import statistics
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from PIL import Image

import lookalike
from benchmarks import large
from benchmarks.common import apart, parser, peak_memory, scratch_home, timed
from benchmarks.launch import report_large
from benchmarks.release import ROOT, checked_out, run_in
from lookalike.neighbours import diffusion, gallery
from lookalike.representations import likelihood as mixture_cues

METHODS, STEPS = ("best", "mpe"), ("first", "later", "recall", "updates", "window")
N_REAL, N_QUERIES = 10_000, 50
COLD = """
import json, sys, time, psutil, lookalike
with lookalike.Collection.open(sys.argv[1]) as collection:
    collection.search(sys.argv[2])
    print(json.dumps([time.process_time(), psutil.Process().memory_info().rss]))
"""
# It uses only the public API, so every release can run it.
LATER = f"""
import json, statistics, sys, time, lookalike
def seconds(query, method):
    start = time.perf_counter()
    collection.search(query, method=method)
    return time.perf_counter() - start
with lookalike.Collection.open(sys.argv[1], tiles=json.loads(sys.argv[2])) as collection:
    if not collection.items:
        collection.update()
    items = collection.items[:: len(collection.items) // {N_QUERIES} + 1]
    tiles = [lookalike.read_image(item.path)[-25:, -38:] for item in items]
    print(json.dumps({{
        f"{{method}} from {{kind}}": statistics.median(seconds(one, method) for one in queries)
        for method in {METHODS}
        for kind, queries in (("an item", items), ("pixels", tiles))
    }}))
"""


def cold(folder, query):
    """Return the median seconds, processor seconds and bytes of a script's first search."""
    command = [sys.executable, "-c", COLD, folder, query]
    runs = [timed(subprocess.check_output, command) for _ in range(5)]
    return np.median([[seconds, *json.loads(said)] for seconds, said in runs], axis=0)


def recalls(folder, count):
    """Return the share of the exhaustive top 20 in the top 20, and the most bytes held before."""

    def tops():
        return [
            [{h.item.id for h in collection.search(i, method=m)} for i in items] for m in METHODS
        ]

    with peak_memory() as peak, lookalike.Collection.open(folder) as collection:
        items = collection.listing[:: len(collection.listing) // count + 1]
        quick, memory = tops(), peak()
        gallery.MOST_SCORED = mixture_cues.N_EXACT = len(collection.listing)
        diffusion._ROUGH = diffusion._FINE
        shares = [
            [len(a & b) / 20 for a, b in zip(*p, strict=True)]
            for p in zip(quick, tops(), strict=True)
        ]
    return dict(zip(METHODS, map(statistics.mean, shares), strict=True)), memory


def changes(folder, photograph):
    """Time an update with no change, then with ten new items or more, then with those gone."""
    with lookalike.Collection.open(folder) as collection:
        collection.update()
        times, count = [timed(collection.update)[0]], -(-10 // collection.layout.n_tiles)
        added = [folder / f"added-{n}.png" for n in range(count)]
        for n, path in enumerate(added):
            Image.open(photograph).rotate(10 + n).save(path)
        times.append(timed(collection.update)[0])
        for path in added:
            path.unlink()
        return [*times, timed(collection.update)[0]]


def build(data, home, size, is_real):
    folder, tiles = home / f"{'tiles' if is_real else 'perturbed'}-{size}", large.TILES
    if is_real:
        if not folder.exists():
            large.photographs(data, folder, size)
        seconds, linking, memory = apart(large.index, folder, tiles)
    else:
        if not (real := home / f"tiles-{N_REAL}").exists():
            large.photographs(data, real, N_REAL)
        apart(large.index_without_models, real)
        seconds, linking, memory = apart(large.index_perturbed, real, folder, size)
    print(
        f"{folder.name}: {seconds:.0f} s to index, {linking:.0f} s linking, {memory / 1e9:.2f} GB"
    )
    return folder, json.dumps(tiles if is_real else None)


def report_later(folder, tiles, home, revision):
    later = json.loads(run_in(ROOT, LATER, folder, tiles, models=True, home=home / "now"))
    if revision:
        with checked_out(revision) as release:
            rival = home / "tiles-100000", json.dumps(large.TILES)
            then = json.loads(run_in(release, LATER, *rival, home=home / "then"))
    for name, seconds in later.items():
        ratio = revision and seconds / then[name.replace("mpe", "best")]
        beside = f", {ratio:.2f} times the release's best" if ratio else ""
        print(f"{name}: {seconds * 1000:.0f} ms{beside}")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--items", type=int, default=100_000, help="from 1,000")
    arguments.add_argument("--perturbed", action="store_true", help="of 10,000 real tiles")
    arguments.add_argument("--only", nargs="*", choices=STEPS, default=STEPS)
    arguments.add_argument("--release", metavar="REVISION", help="time its queries at 100,000")
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the stores for a rerun")
    options = arguments.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with nullcontext(options.keep) if options.keep else scratch_home() as home:
        os.environ["LOOKALIKE_HOME"] = str(home / "now")
        small, _ = build(options.data, home, 1000, True)
        folder, tiles = build(options.data, home, options.items, not options.perturbed)
        photograph = min(small.rglob("*.jpg"))
        if "first" in options.only:
            Image.open(photograph).crop((100, 100, 138, 125)).save(query := home / "query.png")
            (_, floor, _), (seconds, processor, memory) = cold(small, query), cold(folder, query)
            print(
                f"A script's first search: {seconds:.2f} s and {memory / 1e6:.0f} MB; "
                f"{processor / floor:.2f} times the processor time at 1,000"
            )
        if "later" in options.only:
            if options.release and not (home / "tiles-100000").exists():
                large.photographs(options.data, home / "tiles-100000", 100_000)
            report_later(folder, tiles, home, options.release)
        if "recall" in options.only:
            shares, memory = apart(recalls, folder, min(N_QUERIES, 10**7 // options.items))
            said = ", ".join(f"{method} {share:.1%}" for method, share in shares.items())
            print(f"Of the exhaustive top 20: {said}. Both searched in {memory / 1e6:.0f} MB")
        if "updates" in options.only:
            times = apart(changes, folder, photograph)
            print("Updates: no change {:.2f} s, adding {:.2f} s, removing {:.2f} s".format(*times))
        if "window" in options.only:
            report_large(folder)


if __name__ == "__main__":
    main()
