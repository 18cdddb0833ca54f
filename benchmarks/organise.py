"""Kinds, the check and unknowns, on Corel-1k and Brodatz with faults planted in them."""

import shutil
from contextlib import contextmanager
from itertools import combinations
from statistics import mode

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

import lookalike
from benchmarks.common import parser, scratch_home
from benchmarks.inputs import tiles
from benchmarks.planted import plant_copies
from tests.pictures import save

N_TRIALS, N_FOREIGN, N_COPIES, MOST_HELD_OUT, N_SEEN = 3, 10, 100, 40, 12


@contextmanager
def planted(data, name, rng):
    """One of the sets, with foreign pictures and any copies, all of them excluded to begin with."""
    with scratch_home() as home:
        root, originals = home / "images", {}
        photographs = sorted((data / "corel-1k").rglob("*.jpg"))
        foreign = [sorted((data / "coil-100").rglob("*.png")), photographs]
        if name == "brodatz":
            for tile, pixels in tiles(data):
                save(pixels, root / f"{tile}.bmp")
        else:
            shutil.copytree(data / name, root, copy_function=shutil.copyfile)
            root.chmod(0o755)
            originals = plant_copies(photographs, root / "copies", N_COPIES, rng)
            foreign[1] = [save(p, home / f"tiles/{n}.bmp") for n, p in tiles(data) if n[-1] == "4"]
        (root / "foreign").mkdir()
        for number in range(N_TRIALS * N_FOREIGN):
            path = rng.choice(foreign[number % 2])
            shutil.copyfile(path, root / f"foreign/{number}{path.suffix}")
        with lookalike.Collection.open(root) as collection:
            collection.update()
            collection.exclude(i for i in collection.items if i.label in ("copies", "foreign"))
            yield (
                collection,
                {
                    f"copies/{k}": v.relative_to(data / name).as_posix()
                    for k, v in originals.items()
                },
            )


@contextmanager
def changed(collection, *changes):
    yield
    for change in changes[::-1]:
        collection.undo(change)


def report_kinds(collection):
    for count in (len({item.label for item in collection.items}), None):
        found = lookalike.kinds(collection, count)
        pairs = [(item.label, n) for n, kind in enumerate(found) for item in kind.items]
        score = adjusted_mutual_info_score(*zip(*pairs, strict=True))
        print(f"  {len(found)} kinds, {'as given' if count else 'by itself'}: AMI {score:.3f}")
    names = [mode(item.label for item in kind.items[:N_SEEN]) for kind in found]
    right = np.mean([label == names[n] for label, n in pairs])
    print(f"  Named by the first {N_SEEN} of each kind: {right:.1%} right")
    print(f"  Sets of copies among its own pictures: {len(lookalike.check(collection).duplicates)}")


def report_faults(collection, rng):
    items, labels = collection.items, sorted({item.label for item in collection.items})
    foreign = [item for item in collection.excluded if item.label == "foreign"]
    for trial in range(N_TRIALS):
        added = foreign[trial * N_FOREIGN :][:N_FOREIGN]
        swapped = [items[n] for n in rng.choice(len(items), round(0.03 * len(items)), False)]
        wrong = {i: rng.choice([x for x in labels if x != i.label]) for i in (*swapped, *added)}
        with changed(collection, collection.include(added), collection.set_labels(wrong)):
            found = lookalike.check(collection)
        for what, true, listed in (
            ("swapped", swapped, found.suspect_labels),
            ("foreign", added, found.outliers),
        ):
            hits = {item.id for item in true} & {one.item.id for one in listed}
            print(f"  {len(hits)} of {len(true)} {what} in a list of {len(listed)}", end=";")
        print(flush=True)


def report_unknowns(collection, rng):
    """Half of the other pictures keep their labels."""
    items, rows = collection.items, []
    for held in rng.permutation(sorted({item.label for item in items}))[:MOST_HELD_OUT]:
        truths = {i.id: i.label for n, i in enumerate(items) if i.label == held or n % 2}
        with changed(collection, collection.set_labels({i: None for i in items if i.id in truths})):
            found = lookalike.suggest_labels(collection, method="neighbours")
        rows += [
            (truths[s.name] == held, s.unknown, truths[s.name] == s.label, s.confidence >= 0.9)
            for s in found
        ]
    is_new, unknown, right, sure = np.array(rows).T
    print(
        f"  Unknown: {unknown[is_new].mean():.1%} of the label held out, "
        f"{unknown[~is_new].mean():.1%} of the others. At least 90% sure: "
        f"{sure[is_new].mean():.1%} and {sure[~is_new].mean():.1%}; "
        f"of the others, {right[~is_new & sure].mean():.1%} of those are right"
    )


def report_arrivals(collection, rng):
    """A tenth of the labels, and a tenth of the other pictures, come as outside files."""
    items, rows = collection.items, []
    labels = rng.permutation(sorted({item.label for item in items}))
    for held in np.array_split(labels, 10)[:5]:
        outside = [item for item in items if item.label in held or rng.random() < 0.1]
        with changed(collection, collection.exclude(outside)):
            paths = [item.path for item in outside]
            found = lookalike.suggest_labels(collection, paths, method="neighbours")
        rows += [(i.label in held, s.unknown) for i, s in zip(outside, found, strict=True)]
    is_new, unknown = np.array(rows).T
    print(f"  As arrivals: {unknown[is_new].mean():.1%} and {unknown[~is_new].mean():.1%}")


def report_copies(collection, originals):
    with changed(
        collection, collection.include(i for i in collection.excluded if i.id in originals)
    ):
        groups = lookalike.check(collection).duplicates
    pairs = {frozenset((a.id, b.id)) for one in groups for a, b in combinations(one.items, 2)}
    true = set(map(frozenset, originals.items()))
    print(
        f"  {len(pairs & true)} of {len(true)} planted copies, and {len(pairs - true)} false pairs"
    )


def main():
    data = parser(__doc__).parse_args().data
    for name in ("corel-1k", "brodatz"):
        print(name, flush=True)
        with planted(data, name, rng := np.random.default_rng(0)) as (collection, originals):
            report_kinds(collection)
            report_unknowns(collection, rng)
            report_faults(collection, rng)
            if originals:
                report_copies(collection, originals)
            report_arrivals(collection, np.random.default_rng(0))


if __name__ == "__main__":
    main()
