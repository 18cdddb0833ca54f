"""Indexing and querying Corel-1k, beside an earlier release, in turns and on the same cores."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import parser

ROOT = Path(__file__).parents[1]
# It uses only the public API, so every release can run it.
MEASURE = """
import json, statistics, sys, time
import lookalike

def timed(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start

with lookalike.Collection.open(sys.argv[1] + "/../superalloy/images") as warm:  # it loads kernels
    warm.update()
with lookalike.Collection.open(sys.argv[1]) as collection:
    found = {"indexing": timed(collection.update)}
    found["an update with no change"] = timed(collection.update)
    items = collection.items[::20]
    for method in ("best", "mpe", "histogram"):
        for kind, queries in (("an item", items), ("a file", [item.path for item in items])):
            collection.search(queries[0], method=method)
            times = [timed(collection.search, query, method=method) for query in queries]
            found[f"{method}, from {kind}"] = statistics.median(times)

    def relabel(item):
        collection.set_labels({item: "changed"})
        collection.search(item)

    found["a label, then a query"] = statistics.median(timed(relabel, item) for item in items[:9])

def reopen():
    with lookalike.Collection.open(sys.argv[1]) as again:
        again.search(again.items[0])

found["opening, then a query"] = statistics.median(timed(reopen) for _ in range(5))
print(json.dumps(found))
"""


@contextmanager
def checked_out(revision):
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def run_in(checkout, program, *arguments, models=False, home=None):
    """Run a program on a checkout's engine and return what it prints."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        paths = os.pathsep.join(str(checkout / part) for part in ("engine", "resources"))
        environment = os.environ | {"PYTHONPATH": paths, "LOOKALIKE_HOME": str(home or empty)}
        environment |= {} if models else {"LOOKALIKE_MODELS": empty}
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.check_output(command, env=environment, cwd=ROOT)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--revision", default="1ba4a06", help="the release to compare with")
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("--models", action="store_true", help="use those in LOOKALIKE_MODELS")
    options = arguments.parse_args()
    with checked_out(options.revision) as release:
        folder = options.data / "corel-1k"
        rounds = [
            [
                json.loads(run_in(one, MEASURE, folder, models=options.models))
                for one in (release, ROOT)
            ]
            for _ in range(options.rounds)
        ]
    for name in rounds[0][0]:
        then, now = (min(pair[side][name] for pair in rounds) * 1000 for side in (0, 1))
        print(f"{name:26} {now:9,.1f} ms, against {then:9,.1f} ms: {now / then:.2f} times")


if __name__ == "__main__":
    main()
