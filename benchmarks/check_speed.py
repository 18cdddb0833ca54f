"""The check's time on the planted copies and on COIL-100, in turns with an earlier release."""

import json

import numpy as np

from benchmarks.common import parser, scratch_home
from benchmarks.planted import make_planted_set
from benchmarks.release import ROOT, checked_out, run_in

MEASURE = """
import sys, time
import lookalike

with lookalike.Collection.open(sys.argv[1]) as collection:
    collection.update()
    collection.search(collection.items[0])
    processor, clock = time.process_time(), time.perf_counter()
    lookalike.check(collection)
    print([time.process_time() - processor, time.perf_counter() - clock])
"""


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--revision", default="1ba4a06", help="the release to compare with")
    arguments.add_argument("--rounds", type=int, default=3, help="the first also compiles")
    arguments.add_argument("--models", action="store_true", help="use those in LOOKALIKE_MODELS")
    options = arguments.parse_args()
    with scratch_home() as home, checked_out(options.revision) as release:
        make_planted_set(options.data, home / "planted")
        for folder in (home / "planted", options.data / "coil-100"):
            rounds = [
                [
                    json.loads(
                        run_in(one, MEASURE, folder, models=options.models, home=home / name)
                    )
                    for name, one in (("then", release), ("now", ROOT))
                ]
                for _ in range(options.rounds)
            ]
            for kind, (then, now) in zip(("processor", "clock"), np.min(rounds, 0).T, strict=True):
                print(f"{folder.name}, {kind}: {now:.2f} s / {then:.2f} s = {now / then:.2f}")


if __name__ == "__main__":
    main()
