"""What is a copy, how it differs, which is kept, and what is only a similar shot."""

import io
import os
import shutil

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

import lookalike
from lookalike import Collection, Progress, Query, cli
from lookalike.organising import with_copies_confirmed

WHITE, TURN = (255, 255, 255, 255), Image.Transpose.ROTATE_90


def photo(name, side=256):
    return ImageOps.contain(Image.fromarray(getattr(skimage.data, name)()), (side, side))


def written(image, text, place, size, ink):
    layer, at = Image.new("RGBA", image.size), tuple(np.multiply(place, image.size))
    ImageDraw.Draw(layer).text(at, text, ink, ImageFont.load_default(size), anchor="mm")
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def form(*amounts, ink=0):
    draw = ImageDraw.Draw(page := Image.new("L", (600, 800), 255))
    draw.text((40, 30), "Receipt", 0, ImageFont.load_default(40))
    for row in range(10):
        draw.rectangle((40, 130 + 60 * row, 560, 190 + 60 * row), outline=0, width=2)
        draw.text((50, 150 + 60 * row), f"Article {row}", 0, ImageFont.load_default(18))
    for row, amount in enumerate(amounts):
        draw.text((470, 150 + 60 * row), str(amount), ink, ImageFont.load_default(15))
    return page


def product(ink):
    shape = ~skimage.data.horse()[::2, ::2, None]
    return Image.fromarray(np.where(shape, ink, 255).astype(np.uint8))


def once_compressed(image, quality):
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def indexed(folder, pictures):
    """A name such as a.q30.jpg gives the quality. All the files are of one age."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in pictures.items():
        quality = int(name.split(".q")[1][:2]) if ".q" in name else 88
        image.save(folder / name, quality=quality, compress_level=1)
        os.utime(folder / name, (1e9, 1e9))
    collection = Collection.open(folder)
    collection.update()
    return collection


def checked(folder, pictures):
    with indexed(folder / "pictures", pictures) as collection:
        found = lookalike.check(collection)
    copies = [dict(zip(ids(one), one.differences, strict=True)) for one in found.duplicates]
    return copies, [ids(one) for one in found.similar]


def ids(finding):
    return [item.id for item in finding.items]


EDITS = {
    "coffee": ("watermarked", lambda i: written(i, "DRAFT", (0.5, 0.5), 56, (255, 255, 255, 120))),
    "chelsea": ("watermarked", lambda i: written(i, "P R O O F", (0.5, 0.4), 44, (0, 0, 0, 130))),
    "astronaut": ("turned", lambda i: i.transpose(TURN)),
    "rocket": ("tilted", lambda i: i.rotate(5, Image.Resampling.BICUBIC)),
    "coins": ("tilted", lambda i: i.rotate(-4, Image.Resampling.BICUBIC, expand=True)),
    "camera": ("bordered", lambda i: ImageOps.pad(i, (455, 256))),
    "text": ("bordered", lambda i: ImageOps.expand(i, 14, "white")),
    "brick": ("mirrored", ImageOps.flip),
    "immunohistochemistry": ("grey", lambda i: i.convert("L")),
    "hubble_deep_field": ("cropped", lambda i: i.crop((30, 10, 240, 200))),
    "retina": ("brighter", lambda i: ImageEnhance.Brightness(i).enhance(1.3)),
    "gravel": ("resized", lambda i: i.resize((150, 150))),
    "grass": ("enlarged", lambda i: i.resize((512, 512))),
    "clock": ("recompressed", lambda i: i),
    "moon": ("blurred", lambda i: i.filter(ImageFilter.GaussianBlur(1.2))),
}


def test_each_kind_of_copy_is_found_and_described_and_its_original_is_kept(tmp_path):
    pictures = {f"{name} original.png": photo(name) for name in EDITS}
    pictures |= {f"{name}.q75.jpg": edit(photo(name)) for name, (_, edit) in EDITS.items()}
    copies, similar = checked(tmp_path, pictures)
    assert sorted(list(one.items()) for one in copies) == sorted(
        [(f"{name} original.png", ""), (f"{name}.q75.jpg", words)]
        for name, (words, _) in EDITS.items()
    )
    assert similar == []


def test_the_finest_of_several_versions_is_kept_whatever_its_name_and_format(tmp_path):
    cup, cat, rocket = photo("coffee", 400), photo("chelsea"), photo("rocket")
    pictures = {"a.q15.jpg": cup, "b.q60.jpg": cup, "c best.q95.jpg": cup}
    pictures |= {"d.png": once_compressed(cat, 30), "e best.png": cat, "f.q50.webp": cat}
    pictures |= {"g.q10.jpg": rocket, "h best.png": rocket.resize((224, 150))}
    copies, _ = checked(tmp_path, pictures)
    kept = sorted((next(iter(one))[:6], len(one)) for one in copies)
    assert kept == [("c best", 3), ("e best", 3), ("h best", 2)]


def test_a_grey_picture_that_is_saved_as_rgb_has_not_lost_its_colour(tmp_path):
    grey = photo("camera", 512)
    copies, _ = checked(tmp_path, {"a.png": grey, "b.jpg": ImageOps.mirror(grey).convert("RGB")})
    assert copies == [{"a.png": "", "b.jpg": "mirrored"}]


def test_the_command_says_how_each_copy_differs(tmp_path, capsys):
    indexed(
        tmp_path / "f", {"a.png": photo("coins"), "b.png": ImageOps.mirror(photo("coins"))}
    ).close()
    assert cli.main(["check", str(tmp_path / "f")]) == 0
    assert "2 copies: a.png, b.png (mirrored)" in capsys.readouterr().out


def different_pictures():
    black, cup = Image.new("RGB", (640, 360)), photo("coffee")
    slide = written(Image.new("RGB", (480, 270), "navy"), "Results", (0.5, 0.2), 50, WHITE)
    ImageDraw.Draw(scratched := photo("gravel")).line((50, 60, 120, 90), 0, 3)
    field = 200 - np.square(np.indices((200, 200)) - 100).sum(axis=0) / 300
    noises = np.random.default_rng(0).normal(0, 2, (2, 200, 200))
    inks = (200, 30, 30), (220, 110, 20), (30, 60, 220), (15, 15, 15), (150, 150, 150), (20, 30, 90)
    return {
        "forms": [form(), form(103, 57), form(108, 57), form(4, 9, ink=180), form(7, 2, ink=180)],
        "letters": [written(black, letter, (0.5, 0.5), 40, WHITE) for letter in "EFOo69bd"],
        "products": list(map(product, inks)),
        "cups": [cup, Image.merge("RGB", cup.split()[::-1])],
        "captions": [written(photo("rocket"), t, (0.5, 0.9), 20, WHITE) for t in ("9:13", "9:18")],
        "slides": [slide, written(slide, "One more point", (0.4, 0.6), 24, WHITE)],
        "parts": [photo("gravel"), scratched],
        "pans": [photo("astronaut").crop((x, 0, x + 230, 256)) for x in (0, 8)],
        "fields": [Image.fromarray((field + noise).astype(np.uint8)) for noise in noises],
    }


@pytest.mark.parametrize("suffix", [pytest.param("png", marks=pytest.mark.slow), "jpg"])
def test_different_pictures_of_one_layout_are_similar_and_only_true_copies_are_copies(
    tmp_path, suffix
):
    sets = different_pictures()
    pictures = {f"{k}{n}.{suffix}": one for k, each in sets.items() for n, one in enumerate(each)}
    pictures["small form.png"] = sets["forms"][2].resize((450, 600))
    pictures["coarse product.q40.jpg"] = sets["products"][2]
    copies, similar = checked(tmp_path, pictures)
    assert sorted(map(list, copies)) == [
        [f"forms2.{suffix}", "small form.png"],
        [f"products2.{suffix}", "coarse product.q40.jpg"],
    ]
    for kind in ("forms", "products", "captions"):
        assert [f"{kind}{n}.{suffix}" for n in range(len(sets[kind]))] in similar


def test_every_member_of_a_set_is_a_copy_of_the_first(tmp_path):
    """Each frame of a slow fade passes for a recompression of the one before it."""
    ends = photo("camera", 96), photo("astronaut", 96).convert("L")
    frames = {f"{n:02}.q50.jpg": Image.blend(*ends, n / 80) for n in range(30)}
    copies, similar = checked(tmp_path, frames)
    assert (len(copies) > 2, len(similar)) == (True, 1)
    for first, *others in copies[:3]:
        farthest = max(others, key=lambda name: abs(int(name[:2]) - int(first[:2])))
        alone = checked(tmp_path / first, {name: frames[name] for name in (first, farthest)})
        assert list(map(set, alone[0])) == [{first, farthest}]


def test_tiles_of_one_texture_and_blank_or_tiny_pictures_are_no_copies(tmp_path):
    pictures = {
        f"{name}{x}{y}.png": photo(name, 512).crop((x, y, x + 170, y + 170))
        for name in ("brick", "gravel")
        for x in (0, 170, 340)
        for y in (0, 170)
    }
    pictures |= {f"{level}.png": Image.new("L", (9, 9), level) for level in (0, 1, 200)}
    pictures |= {f"strip{n}.png": photo("grass").crop((0, 9 * n, 256, 9 * n + 8)) for n in (0, 1)}
    assert checked(tmp_path, pictures) == ([], [])


def test_without_its_file_a_picture_is_not_called_a_copy_until_that_is_back(tmp_path):
    pictures = {"a.png": photo("coffee"), "b.png": photo("coffee", 200), "c.png": photo("brick")}
    with indexed(folder := tmp_path / "pictures", pictures) as collection:
        (folder / "a.png").rename(tmp_path / "away")
        found = lookalike.check(collection)
        assert (found.duplicates, ids(found.similar[0])) == ([], ["a.png", "b.png"])
        (tmp_path / "away").rename(folder / "a.png")
        assert ids(lookalike.check(collection).duplicates[0]) == ["a.png", "b.png"]


def test_a_search_calls_only_true_copies_copies(tmp_path):
    pictures = {f"form{n}.png": form(100 + n, 57) for n in range(4)}
    pictures |= {"copy.q60.jpg": pictures["form0.png"], "other.png": photo("brick")}
    with indexed(tmp_path / "pictures", pictures) as collection:
        own = next(item for item in collection.items if item.id == "form0.png")
        for query, copies in ((own, []), (np.asarray(pictures["form0.png"]), ["form0.png"])):
            ranking = collection.rank(Query(query), Progress())
            assert ranking.near_copy_rank >= 4
            ranking = with_copies_confirmed(collection, query, ranking, Progress())
            found = [hit.item.id for hit in ranking.hits(ranking.copy_rank)]
            assert sorted(found) == ["copy.q60.jpg", *copies]


@pytest.mark.slow
def test_neighbouring_views_of_round_objects_and_of_faces_are_no_copies(tmp_path, shared_data):
    for name in ("coil-100/obj34", "coil-100/obj47", "coil-100/obj50", "orl/s19", "orl/s11"):
        shutil.copytree(shared_data / name, tmp_path / "f" / name, copy_function=shutil.copyfile)
    with indexed(tmp_path / "f", {}) as collection:
        found = lookalike.check(collection)
    assert (found.duplicates, bool(found.similar)) == ([], True)
