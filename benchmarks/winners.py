"""What Tune's winner is worth: half of dtd-10 is indexed, and the other half's files query it."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

import lookalike
from benchmarks.common import parser, scratch_home
from lookalike.validation.metrics import average_precision


def outside_map(collection, queries, settings):
    found = []
    for path in queries:
        hits = collection.search(path, top=None, settings=settings)
        right = [hit.item.label == path.parent.name for hit in hits]
        found.append(average_precision(np.flatnonzero(right) + 1))
    return np.mean(found)


def main():
    files = sorted((parser(__doc__).parse_args().data / "dtd-10").glob("*/*"))
    with scratch_home(), tempfile.TemporaryDirectory() as scratch:
        for path in files[::2]:
            (folder := Path(scratch, path.parent.name)).mkdir(exist_ok=True)
            shutil.copy(path, folder)
        with lookalike.Collection.open(scratch) as collection:
            collection.update()
            print(f"Default: {outside_map(collection, files[1::2], None):.1%}", flush=True)
            for supervised in (False, True):
                best = lookalike.tune(
                    collection, transforms=["dct", "learned"], supervised=supervised
                )
                print(f"{best.title}: {outside_map(collection, files[1::2], best):.1%}")
                print(f"  held out {best.held_out_map:.1%}, default {best.default_map:.1%}")
                print(f"  {best.verdict}", {n: round(max(c), 3) for n, c in best.curves.items()})
            scored = lookalike.evaluate(collection, methods="best", settings=best)["best"]
            print(f"evaluate, with the labels learned: {scored.map:.1%}", flush=True)
            labels = np.random.default_rng(0).permutation([i.label for i in collection.items])
            collection.set_labels(dict(zip(collection.items, labels.tolist(), strict=True)))
            best = lookalike.tune(collection, transforms=["dct", "learned"], supervised=True)
            print(f"Shuffled labels: {best.title}. {best.verdict}")


if __name__ == "__main__":
    main()
