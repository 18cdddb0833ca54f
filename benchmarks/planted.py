"""Faults to plant in a collection: near-copies, and pictures from another set."""

import numpy as np
from PIL import Image, ImageOps


def _cropped(image, rng):
    keep = rng.uniform(0.7, 0.95, 2)
    size = np.array(image.size)
    corner = rng.uniform(0, 1 - keep) * size
    return image.crop(np.rint([*corner, *(corner + keep * size)]).astype(int).tolist())


def _resized(image, rng):
    return image.resize(
        np.rint(np.multiply(image.size, rng.uniform(0.4, 0.8))).astype(int).tolist()
    )


CHANGES = {
    "resized": _resized,
    "recompressed": lambda image, _: image,
    "cropped": _cropped,
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "grey": lambda image, _: image.convert("L"),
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
