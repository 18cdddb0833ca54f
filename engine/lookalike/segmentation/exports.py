"""A segmentation as tables, overlays and a report."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from lookalike.collection.stroke_files import output_paths, require_replaceable, write_file
from lookalike.errors import ImageError, LookalikeError
from lookalike.exporting import (
    COLLECTION,
    Call,
    options_of,
    provenance,
    stamp,
)
from lookalike.images.pixels import Array, fit_within, more_contrast, to_bytes
from lookalike.io.encode import check_output, encode_png
from lookalike.io.label_images import PALETTE, outlined
from lookalike.jobs import Progress, run_tasks
from lookalike.lengths import format_length
from lookalike.segmentation.accuracy import ClassScore
from lookalike.segmentation.objects import ObjectOptions, Objects, label_objects
from lookalike.tables.reports import MOST_IN_A_PART, Bar, Figure, Section, write_report
from lookalike.tables.spreadsheets import write_csv
from lookalike.wording import counted, listed

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation, Segmented

_TINT, _OVERLAY_SIDE, _REPORT_SIDE = 0.18, 4096, 420
_HEAD = "File", "Label", "Class", "Unit"
UNFAMILIAR = "Unfamiliar: it is unlike the painted images, so its numbers may be far off."


def unit_of(image: "Segmented") -> tuple[str, float]:
    """Name the unit of an image's lengths in a table, and say how many make one of `areas`."""
    return ("µm", 1e6) if image.item.pixel_size else ("pixel", 1.0)


def _tidy(*values: float) -> list[object]:
    return [float(f"{value:.9g}") for value in values]


def _yes(truth: object) -> str:
    return "yes" if truth else "no"


def _object_rows(found: "Segmentation") -> Iterator[Sequence[object]]:
    shape = "Largest Feret diameter", "Least Feret diameter", "Aspect ratio", "Weight"
    yield *_HEAD, "Area", "Diameter", "Cut by the edge", "Object", "X", "Y", *shape, "Unfamiliar"
    for image in found.images:
        (unit, size), numbers = unit_of(image), count(1)
        for name, objects in found.objects(image).items():
            own, start = objects.scaled(size), (image.id, image.item.label or "", name, unit)
            rest = own.x, own.y, own.max_feret, own.min_feret, own.aspect_ratio, own.weight
            for area, diameter, is_cut, *others in zip(
                own.area, own.diameter, own.is_cut, *rest, strict=True
            ):
                sizes = *_tidy(area, diameter), _yes(is_cut), next(numbers), *_tidy(*others)
                yield *start, *sizes, _yes(image.unfamiliar)


def _class_rows(found: "Segmentation") -> Iterator[Sequence[object]]:
    sizes = "Mean object area", "Median diameter", "Largest diameter", "D10", "D90"
    layer = "Layer thickness", "Its standard deviation"
    yield *_HEAD, "Share", "Area", "Objects", *sizes, *layer, "Unfamiliar"
    for image in found.images:
        unit, size = unit_of(image)
        for name, objects in found.objects(image).items():
            own = objects.scaled(size)
            typical: Sequence[object] = [
                "",
                "",
                *(_tidy(own.diameter.max()) if len(own.area) else [""]),
                "",
                "",
            ]
            if own.weight.any():
                d10, d50, d90 = own.diameter_percentiles()
                mean = float(np.average(own.area, weights=own.weight))
                typical = _tidy(mean, d50, own.diameter.max(), d10, d90)
            thickness = _tidy(*(one * size for one in image.thickness.get(name, ()))) or ["", ""]
            totals = *_tidy(image.shares[name], image.class_areas[name] * size**2), len(own.area)
            start = image.id, image.item.label or "", name, unit
            yield *start, *totals, *typical, *thickness, _yes(image.unfamiliar)


def _check(found: "Segmentation", path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise LookalikeError(f"{path} must end in {' or '.join(suffixes)}.")
    check_output(path, (field.item.path for field in found.fields))


def _stamp(found: "Segmentation", path: Path) -> None:
    given = {"options": found.options, **options_of(found.source.objects)}
    call = Call("lookalike.segment", COLLECTION, found.source.strokes.name, **given)
    stamp(path, provenance(None, call))


def save_table(found: "Segmentation", path: Path, *, objects: bool) -> None:
    _check(found, path, ".csv")
    write_csv(path, _object_rows(found) if objects else _class_rows(found))
    _stamp(found, path)


def _particle_classes(mask: Array, found: "Segmentation") -> list[int]:
    """List all but the ground, whose pieces are the largest, and whose splits would be clutter."""

    def mean_area(number: int) -> float:
        labels = label_objects(mask == number, ObjectOptions())
        return np.count_nonzero(labels) / max(int(labels.max()), 1)

    return sorted(found.classes, key=mean_area)[:-1]


def overlay(
    found: "Segmentation",
    image: "Segmented",
    side: int,
    contrast: float = 0,
    marked: Objects | None = None,
) -> Image.Image:
    """Draw an image under its outlines, with a ring around any objects that are marked."""
    own, mask, options = image.source.read(), found.mask(image), found.source.objects
    pixels, inner = to_bytes(more_contrast(fit_within(own.pixels, side), contrast)), own.inner(mask)

    def shrunk(plane: Array) -> Array:
        places = (np.arange(n) * m // n for n, m in zip(pixels.shape[:2], plane.shape, strict=True))
        return plane[np.ix_(*places)]

    layer = outlined(shrunk(inner), _TINT)
    for number in _particle_classes(inner, found) if options != ObjectOptions() else ():
        labels = shrunk(label_objects(inner == number, options, image.source.aspect))
        layer[(shrunk(inner) == number) & (labels == 0)] = 0  # too small to count
        for ours, theirs, out in (
            (labels[1:], labels[:-1], layer[1:]),
            (labels[:, 1:], labels[:, :-1], layer[:, 1:]),
        ):
            out[(ours != theirs) & (ours > 0) & (theirs > 0)] = 255
    whole = Image.alpha_composite(Image.fromarray(pixels).convert("RGBA"), Image.fromarray(layer))
    pen, zoom = ImageDraw.Draw(whole), len(pixels) / image.source.inner_shape[0]
    top, _, _, left = image.item.margin
    for x, y, width in zip(marked.x, marked.y, marked.max_feret, strict=True) if marked else ():
        radius = zoom * width / 2 / (image.item.pixel_size or 1) + 3
        pen.circle((zoom * (x - left), zoom * (y - top)), radius, outline="white", width=2)
    if image.unfamiliar:
        pen.text(
            (6, 4),
            "Unfamiliar",
            "white",
            font_size=max(len(pixels) // 24, 12),
            stroke_width=2,
            stroke_fill="black",
        )
    return whole.convert("RGB")


def save_overlays(
    found: "Segmentation", folder: str | os.PathLike[str], progress: Progress
) -> None:
    paths = output_paths(found.fields, folder, ".overlay.png")
    for path in paths.values():
        require_replaceable(path)

    def save(image: "Segmented") -> None:
        write_file(
            paths[image.source], encode_png(np.asarray(overlay(found, image, _OVERLAY_SIDE)))
        )

    for done, _ in enumerate(run_tasks(save, found.images, progress), 1):
        progress.report("Writing overlays", done, len(found.images))


def share_in_words(shares: Sequence[float]) -> str:
    """Give the mean of some images' shares, with their standard deviation if there are several."""
    spread = f" ± {np.std(shares, ddof=1):.1%}" if len(shares) > 1 else ""
    return f"{np.mean(shares):.1%}{spread}"


def save_report(found: "Segmentation", path: Path, progress: Progress) -> None:
    _check(found, path, ".html", ".htm")

    def figure(image: "Segmented") -> Figure:
        buffer, lines = io.BytesIO(), [image.id, *image_in_words(found, image)]
        try:
            overlay(found, image, _REPORT_SIDE, contrast=1).save(buffer, "JPEG", quality=85)
        except ImageError as error:
            lines.append(f"It is not shown, since {error.reason}.")
        return Figure(buffer.getvalue(), lines)

    groups, sections = found.by_label(), []
    sizes = {name: found.sizes(name) for name in found.classes.values()}
    for done, (label, images) in enumerate(groups.items()):
        progress.report("Writing the report", done, len(groups))
        shown = images[: max(MOST_IN_A_PART // len(groups), 1)]
        bars = []
        for number, name in found.classes.items():
            shares = [image.shares[name] for image in images]
            colour = f"#{PALETTE[number].tobytes().hex()}"
            bars.append(Bar(name, float(np.mean(shares)), share_in_words(shares), colour))
        note = f"The mean share of area, and its standard deviation, over {len(images):,} images."
        note = note if len(images) > 1 else "The shares of area in its one image."
        if len(shown) < len(images):
            note += f" The first {len(shown)} are shown."
        for name, (by_label, is_physical) in sizes.items():
            if words := sizes_in_words(by_label[label], is_physical):
                note += f" The diameters of {name}: {words}."
        figures = list(run_tasks(figure, shown, progress))
        sections.append(Section(label or "No label", note, figures, bars))
    if strangers := [image.id for image in found.images if image.unfamiliar]:
        note = f"Unlike the painted images, so their numbers may be far off: {listed(strangers)}."
        sections.append(Section("Unfamiliar images", note, []))
    checked = " ".join(estimates_in_words(found)) or "No point count has checked these shares."
    sections.append(Section("How far they can be trusted", checked, []))
    how = f"{found.summary} Each picture here is stretched in contrast, for display alone."
    sections.append(Section("How they were segmented", how, []))
    sections += [Section(f"Left out: {one.path}", one.reason, []) for one in found.problems]
    counts = [("Images", f"{len(found.images):,} of {len(found.fields):,}")]
    counts += [
        (name, share_in_words([image.shares[name] for image in found.images]))
        for name in (found.classes.values() if found.images else ())
    ]
    root = found.fields[0].item.root
    write_report(path, f"Area shares in {root.name}", counts, sections, large=True)
    _stamp(found, path)


def _length(value: float, is_physical: object) -> str:
    return format_length(value, 3) if is_physical else f"{value:,.1f} pixels"


def image_in_words(found: "Segmentation", image: "Segmented") -> Iterator[str]:
    """Give a line for each class, after any warning."""
    if image.unfamiliar:
        yield UNFAMILIAR
    for name, objects in found.objects(image).items():
        text, size = counted(len(objects.area), "object"), image.item.pixel_size
        if layer := image.thickness.get(name):
            text = f"a layer {_length(layer[0], size)} ± {_length(layer[1], size)} thick"
        elif median := objects.diameter_percentiles([50]):
            text += f", typically {_length(median[0], size)} across"
        yield f"{name}: {image.shares[name]:.1%}; {text}"


def sizes_in_words(objects: Objects, is_physical: bool) -> str:
    sizes = zip(("D10", "D50", "D90"), objects.diameter_percentiles(), strict=False)
    return ", ".join(f"{name} {_length(size, is_physical)}" for name, size in sizes)


def estimates_in_words(found: "Segmentation") -> Iterator[str]:
    for label, estimates in found.estimates.items():
        shares = ", ".join(f"{name} {estimate}" for name, estimate in estimates.items())
        yield f"{label or 'All images'}, by the point count, with 95% intervals: {shares}."


def scores_in_words(scores: Mapping[str, ClassScore], is_physical: bool) -> Iterator[str]:
    mean = np.mean([one.iou for one in scores.values()])
    yield f"Against the true masks, the mean IoU is {mean:.1%}."
    for name, (iou, (share, true_share), (n_found, n_true), (size, true_size)) in scores.items():
        text = f"{name}: IoU {iou:.1%}; share {share:.1%} for {true_share:.1%}; "
        text += f"{counted(n_found, 'object')} for {n_true:,}"
        if size and true_size:
            sizes = (_length(one, is_physical) for one in (size, true_size))
            text += f"; median diameter {' for '.join(sizes)}"
        yield f"{text}."
