"""Images that the tests make."""

import numpy as np
import tifffile
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

KINDS = {
    "across": ((0.4, 3), None),
    "down": ((3, 0.4), None),
    "moss": ((1, 1), (0.4, 1, 0.3)),
    "rust": ((1, 1), (1, 0.5, 0.2)),
}


def texture(kind, seed, shape=(64, 64)):
    blur, tint = KINDS[kind]
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    noise = gaussian_filter(rng.normal(size=shape), blur, mode="wrap")
    grey = (128 + 40 * noise / noise.std()).clip(0, 255)
    return (grey if tint is None else grey[..., None] * tint).round().astype(np.uint8)


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def write_textures(folder, each=6, kinds=KINDS):
    for kind in kinds:
        for seed in range(each):
            save(texture(kind, seed), folder / kind / f"{kind}{seed}.png")
    return folder


def fingerprint(folder):
    """Everything about a folder that using Lookalike on it must leave alone."""
    paths = [folder, *folder.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


def micrograph(kind, seed):
    """12 bits in 16, above an information bar with full white lettering."""
    bar = np.zeros((16, 64), np.uint16)
    bar[4:12, 4:60:3] = 65535
    return np.vstack([texture(kind, seed).astype(np.uint16) * 16, bar])


def with_bar(pixels, rows, ground=0, text="15.0 kV  x2,000  WD 9.8 mm"):
    """Add an instrument's data bar below an 8-bit grey picture."""
    bar = Image.new("L", (pixels.shape[1], rows), ground)
    ImageDraw.Draw(bar).text((4, rows // 5), text, 255 - ground, font_size=rows // 2)
    return np.vstack([pixels, bar])


def save_sized(pixels, path, metres):
    """Save a TIFF that states its pixel size, as ImageJ does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    per_micron = 1e-6 / metres
    tifffile.imwrite(
        path, pixels, imagej=True, resolution=(per_micron, per_micron), metadata={"unit": "um"}
    )
    return path


def retouch(path):
    """Edit a picture so that its bytes change, and its look does not."""
    pixels = np.array(Image.open(path))
    pixels[0, 0] += 37
    save(pixels, path, format="PNG")


def swap(one, other):
    spare = one.rename(one.with_name(".spare"))
    other.rename(one)
    spare.rename(other)


def item(collection, name):
    return next(one for one in collection.items if one.id == name)


def label(collection, names):
    return collection.set_labels({item(collection, name): text for name, text in names.items()})


def labels(collection):
    """Those that do not come from a sub-folder."""
    return {i.id: i.label for i in collection.items if i.label != (i.id.rpartition("/")[0] or None)}


def two_textures(seed, border, shape=(96, 128)):
    """Class 1 lies left of a column, and 2 right of it: pixels, truth, and a stroke in each."""
    truth = np.broadcast_to(1 + (np.arange(shape[1]) >= border), shape).astype(np.uint8)
    left, right = (texture(kind, seed, shape) // 2 for kind in ("across", "down"))
    strokes = np.zeros(shape, np.uint8)
    strokes[10:-10, 8:14], strokes[10:-10, -14:-8] = 1, 2
    return np.where(truth == 1, left, right + 110), truth, strokes


def write_specimens(root):
    """Four images in two labels, of which class 1 covers 2/8 to 5/8, and strokes on the first."""
    for seed, name in enumerate(["old/a", "old/b", "new/c", "new/d"]):
        pixels, _, strokes = two_textures(seed, 32 + 16 * seed)
        save_sized(pixels, root / f"specimens/{name}.tif", 2e-6)
    save(strokes, root / "strokes/old/a.png")
    return root / "specimens", root / "strokes"
