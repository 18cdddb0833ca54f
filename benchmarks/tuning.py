"""What `tune` returns, beside the default settings, on queries that took no part in the choice."""

import statistics
from contextlib import contextmanager

import numpy as np
from PIL import Image

import lookalike
from benchmarks.common import RECALL, TILES, indexed, parser, scratch_home
from lookalike.tuning.run_storage import kept_runs

NOISY = "noisy-brodatz"
MOST_NOISE = 40  # grey levels
LEAST_GAIN = {NOISY: 10, **dict.fromkeys(TILES, -0.5)}  # points, as a mean over the seeds


@contextmanager
def noisy_brodatz(data):
    """The 3x3 tiles, each under white noise with a standard deviation of its own."""
    rng = np.random.default_rng(0)
    with scratch_home() as scratch:
        for path in sorted((data / "brodatz").glob("D*")):
            pixels = np.asarray(Image.open(path).convert("L"))
            (folder := scratch / NOISY / path.stem).mkdir(parents=True)
            side = len(pixels) // 3
            for row, column in np.ndindex(3, 3):
                tile = pixels[row * side :, column * side :][:side, :side]
                noisy = rng.normal(tile, rng.uniform(0, MOST_NOISE)).round().clip(0, 255)
                Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{row}{column}.bmp")
        with indexed(scratch, NOISY) as collection:
            yield collection


def gains(collection, recall, seed):
    """In points: of precision under the paper's rule, and of mAP under Best match."""
    best = lookalike.tune(collection, recall=recall, seed=seed)
    print(
        f"  seed {seed}: {best.title}: {best.held_out_precision:.2%} "
        f"(default {best.default_precision:.2%}); Best match {best.held_out_map:.2%} "
        f"(default {best.default_map:.2%})"
    )
    for one in kept_runs(collection)[-1].finalists:
        found = {"gain": one.gain, "Best match": one.best_match_gain}
        shown = [f"{what} {g.mean:+.1%} ± {g.error:.1%}" for what, g in found.items() if g]
        print(f"    {one.curve:8}{one.dimension:3}  {', '.join(shown)}", flush=True)
    return (
        100 * (best.held_out_precision - best.default_precision),
        100 * (best.held_out_map - best.default_map),
    )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--set", action="append", choices=LEAST_GAIN, help="the default is all")
    arguments.add_argument("--seeds", type=int, default=5)
    options = arguments.parse_args()
    for name in options.set or LEAST_GAIN:
        recall = RECALL.get(name, RECALL["brodatz"])
        print(f"{name}, precision at {recall:.0%} recall", flush=True)
        opened = noisy_brodatz(options.data) if name == NOISY else indexed(options.data, name)
        with opened as collection:
            found = [gains(collection, recall, seed) for seed in range(options.seeds)]
        precision, best_match = zip(*found, strict=True)
        mean = statistics.mean(precision)
        print(
            f"  Mean gain {mean:+.2f} ({min(precision):+.2f} to {max(precision):+.2f}), which "
            f"{'meets' if mean >= LEAST_GAIN[name] else 'misses'} {LEAST_GAIN[name]:+}; "
            f"Best match {statistics.mean(best_match):+.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
