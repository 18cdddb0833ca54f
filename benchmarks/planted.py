"""Near-copies of ten kinds, planted among 300 of Corel-1k's photographs, and the check on them."""

import shutil
from collections import Counter
from itertools import combinations

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

import lookalike
from benchmarks.common import parser, scratch_home

N_PHOTOGRAPHS, N_COPIES = 300, 180


def _cropped(image, rng):
    keep = rng.uniform(0.7, 0.95, 2)
    size = np.array(image.size)
    corner = rng.uniform(0, 1 - keep) * size
    return image.crop(np.rint([*corner, *(corner + keep * size)]).astype(int).tolist())


def _resized(image, rng):
    return image.resize(
        np.rint(np.multiply(image.size, rng.uniform(0.4, 0.8))).astype(int).tolist()
    )


def _tilted(image, rng):
    return image.rotate(rng.choice([-5, 5]), Image.Resampling.BICUBIC, expand=rng.random() < 0.5)


def _bordered(image, rng):
    width = round(min(image.size) * rng.uniform(0.03, 0.15))
    return ImageOps.expand(image, width, str(rng.choice(["black", "white"])))


def _watermarked(image, rng):
    layer = Image.new("RGBA", image.size)
    font = ImageFont.load_default(image.width * rng.uniform(0.08, 0.2))
    place, ink = rng.uniform(0.3, 0.7, 2) * image.size, (255, 255, 255, int(rng.integers(80, 170)))
    ImageDraw.Draw(layer).text(tuple(place), "PREVIEW", ink, font, anchor="mm")
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


CHANGES = {
    "resized": _resized,
    "recompressed": lambda image, _: image,
    "cropped": _cropped,
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "grey": lambda image, _: image.convert("L"),
    "turned": lambda image, rng: image.rotate(rng.choice([90, 270]), expand=True),
    "tilted": _tilted,
    "bordered": _bordered,
    "watermarked": _watermarked,
    "brighter": lambda image, rng: ImageEnhance.Brightness(image).enhance(rng.uniform(1.15, 1.4)),
}


def plant_copies(paths, folder, count, rng):
    """Write near-copies, each kind in turn, and return the original of each by its name."""
    folder.mkdir(parents=True)
    originals = {}
    for number, place in enumerate(rng.choice(len(paths), count, replace=False)):
        kind = list(CHANGES)[number % len(CHANGES)]
        copy = CHANGES[kind](Image.open(paths[place]).convert("RGB"), rng)
        copy.save(folder / f"{kind}{number}.jpg", quality=25 if kind == "recompressed" else 85)
        originals[f"{kind}{number}.jpg"] = paths[place]
    return originals


def make_planted_set(data, root):
    """Fill a new folder with photographs and copies, and return what `plant_copies` does."""
    paths = sorted((data / "corel-1k").rglob("*.jpg"))
    chosen = np.random.default_rng(0).permutation(len(paths))[:N_PHOTOGRAPHS]
    root.mkdir()
    own = [shutil.copyfile(paths[n], root / paths[n].name) for n in sorted(chosen)]
    return plant_copies(own, root / "copies", N_COPIES, np.random.default_rng(0))


def main():
    data = parser(__doc__).parse_args().data
    with scratch_home() as home:
        originals = make_planted_set(data, root := home / "images")
        with lookalike.Collection.open(root) as collection:
            collection.update()
            sets = [
                [item.path.name for item in s.items] for s in lookalike.check(collection).duplicates
            ]
    pairs = {frozenset(pair) for names in sets for pair in combinations(names, 2)}
    true = {frozenset((name, path.name)): name for name, path in originals.items()}
    missed = Counter(
        true[pair].removesuffix(".jpg").rstrip("0123456789") for pair in true.keys() - pairs
    )
    print(f"{len(pairs & true.keys())} of {N_COPIES} found; missed: {dict(missed)}")
    n_first = sum(names[0] in originals for names in sets)
    print(f"{len(pairs - true.keys())} false pairs; {n_first} copies put before their originals")


if __name__ == "__main__":
    main()
