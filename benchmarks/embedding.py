"""What the vision model gains in pace, and loses in mean average precision, on smaller pictures."""

import statistics
import time

import lookalike
from benchmarks.common import indexed, parser
from lookalike.networks import runtime
from lookalike.representations.registry import LEARNED

SETS = ("orl", "dtd-10", "flowers-17", "corel-1k", "brodatz", "coil-100")


def set_side(side):
    vars(LEARNED)["side"] = side  # every method that uses the network then follows


def print_pace(data, sides):
    """The sides take turns on one thread, so that the machine's load is the same for all."""
    seconds = {side: [] for side in sides}
    for path in sorted((data / "corel-1k").glob("*/*.jpg"))[::20]:
        pixels = lookalike.read_image(path).astype("uint8")
        for side in sides:
            set_side(side)
            start = time.thread_time()
            LEARNED.encode(pixels)
            seconds[side].append(time.thread_time() - start)
    medians = {side: statistics.median(times) for side, times in seconds.items()}
    for side, median in medians.items():
        print(
            f"Side {side}: {1000 * median:.1f} ms, {medians[sides[0]] / median:.2f} times as quick"
        )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sides", type=int, nargs="+", default=[224, 196, 168])
    arguments.add_argument("--sets", nargs="*", choices=SETS, default=SETS)
    options = arguments.parse_args()
    runtime.N_THREADS = 1
    print_pace(options.data, options.sides)
    for name in options.sets:
        for side in options.sides:
            set_side(side)
            with indexed(options.data, name) as collection:
                results = lookalike.evaluate(collection, methods=["learned", "best"])
            rates = (f"{method} {100 * result.map:.2f}" for method, result in results.items())
            print(f"{name}, side {side}:", ", ".join(rates), flush=True)


if __name__ == "__main__":
    main()
