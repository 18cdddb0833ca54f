"""Brodatz as instruments would write it: deep with hot pixels, under data bars, and magnified."""

import numpy as np
import tifffile
from PIL import Image

import lookalike
from benchmarks.common import parser, scratch_home
from lookalike.images.pixels import resize, to_bytes
from tests.pictures import save, save_sized, with_bar

SIDE, MICRON = 213, 1e-6
MAGNIFICATIONS = (0.5, 2, 3)


def textures(data):
    for path in sorted((data / "brodatz").iterdir()):
        yield path.stem, to_bytes(lookalike.read_image(path))


def tiles(data):
    for name, pixels in textures(data):
        for place in range(9):
            y, x = (SIDE * index for index in divmod(place, 3))
            yield f"{name}/{place}", pixels[y : y + SIDE, x : x + SIDE]


def write_deep(pixels, path, rng):
    deep = np.rint(pixels * (1023 / 255)).astype(np.uint16)
    if rng.random() < 0.5:
        deep[tuple(rng.integers(SIDE, size=2))] = 65535
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path.with_suffix(".tif"), deep)


def write_barred(pixels, path, rng):
    styles = [(24, 0, f"HV 15.0 kV  WD {rng.uniform(5, 12):.1f} mm"), (32, 255, "EHT = 5.00 kV")]
    save(with_bar(pixels, *styles[rng.integers(2)]), path.with_suffix(".png"))


WRITERS = {
    "clean": lambda pixels, path, _: save(pixels, path.with_suffix(".png")),
    "10 bits in 16, half with a hot pixel": write_deep,
    "two styles of data bar": write_barred,
}


def measure(folder, **settings):
    with lookalike.Collection.open(folder, **settings) as collection:
        collection.update()
        found = lookalike.evaluate(collection, methods=["best"])["best"]
        return 100 * found.map, collection.proposed_margin


def report_faults(data):
    for kind, write in WRITERS.items():
        with scratch_home() as home:
            rng = np.random.default_rng(0)
            for name, pixels in tiles(data):
                write(pixels, home / "images" / name, rng)
            score, margin = measure(home / "images")
            print(f"{kind}: mAP {score:.2f} with no setting", flush=True)
            if margin:
                score, _ = measure(home / "images", margin=margin)
                print(f"  {score:.2f} with the proposed margin, {margin}", flush=True)


def first_label(collection, query, left_out, **options):
    hits = collection.search(query, top=2, **options)
    return next(hit.item.label for hit in hits if hit.item.id != left_out)


def report_magnified(data, kept, centre):
    """Search the tiles whose numbers are `kept`, with the field around a point of each texture."""
    with scratch_home() as home:
        for name, pixels in tiles(data):
            if name[-1] in kept:
                save_sized(pixels, home / f"images/{name}.tif", MICRON)
        with lookalike.Collection.open(home / "images") as collection:
            collection.update()
            for magnification in MAGNIFICATIONS:
                right, field = [], round(SIDE / magnification)
                top, left = (middle - field // 2 for middle in centre)
                for name, pixels in textures(data):
                    seen = pixels[top : top + field, left : left + field]
                    shot = resize(seen, SIDE, SIDE, Image.Resampling.LANCZOS)
                    query = save_sized(shot, home / "query.tif", MICRON * field / SIDE)
                    asked = collection, query, f"{name}/4.tif"
                    right.append(
                        [first_label(*asked, same_scale=on) == name for on in (True, False)]
                    )
                stated, unstated = np.mean(right, axis=0)
                print(
                    f"  At {magnification} times, its texture is first for {stated:.1%}, "
                    f"and for {unstated:.1%} if the sizes are not used",
                    flush=True,
                )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["faults", "magnified"])
    options = arguments.parse_args()
    if options.only != "magnified":
        report_faults(options.data)
    if options.only != "faults":
        print("Queries from the middle tile, which is left out of their results")
        report_magnified(options.data, "012345678", (320, 320))
        print("Queries from the lower two thirds, among the top three tiles alone")
        report_magnified(options.data, "012", (2 * SIDE, 320))


if __name__ == "__main__":
    main()
