"""Writing a segmentation's files: tables, masks, overlays, a report and the segmenter."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lookalike.collection.stroke_files import (
    ExportFolder,
    output_paths,
    require_replaceable,
    write_file,
)
from lookalike.errors import ImageError, LookalikeError, look_up
from lookalike.exporting import COLLECTION, Call, options_of, provenance, stamp
from lookalike.io.encode import check_output, encode_png
from lookalike.io.label_images import MASK_SUFFIXES, PALETTE
from lookalike.jobs import Progress, run_tasks
from lookalike.segmentation.descriptions import (
    estimates_in_words,
    image_in_words,
    share_in_words,
    sizes_in_words,
)
from lookalike.segmentation.overlays import overlay
from lookalike.segmentation.segmenter_files import encode_segmenter, is_segmenter
from lookalike.tables.reports import MOST_IN_A_PART, Bar, Figure, Section, write_report
from lookalike.tables.spreadsheets import write_csv
from lookalike.wording import listed

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation, Segmented

_OVERLAY_SIDE, _REPORT_SIDE = 4096, 420
_HEAD = "File", "Label", "Class", "Unit"


def _unit_of(image: "Segmented") -> tuple[str, float]:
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
        (unit, size), numbers = _unit_of(image), count(1)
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
        unit, size = _unit_of(image)
        for name, objects in found.objects(image).items():
            own = objects.scaled(size)
            largest = _tidy(own.diameter.max()) if len(own.area) else [""]
            typical: Sequence[object] = ["", "", *largest, "", ""]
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


def _record(found: "Segmentation") -> str:
    """Describe the call that gives these masks, with the options that were chosen."""
    strokes, objects = found.source.strokes, options_of(found.store.options)
    if found.source.saved:
        call = Call("lookalike.segment", COLLECTION, segmenter=strokes.name, **objects)
    else:
        given = {"rule": strokes.rule, "options": found.options, **objects}
        call = Call("lookalike.segment", COLLECTION, strokes.name, **given)
    return provenance(None, call)


def save_segmenter(found: "Segmentation", path: Path) -> None:
    if path.exists() and not is_segmenter(path):
        raise LookalikeError(f"{path} is not a segmenter, and would be lost. Choose another name.")
    own = replace(found.segmenter, pixel_size=found.store.pixel_size, objects=found.store.options)
    write_file(path, encode_segmenter(own, found.classes))


def save_masks(
    found: "Segmentation",
    folder: str | os.PathLike[str],
    format: str,
    as_stored: bool,
    progress: Progress,
) -> None:
    look_up(MASK_SUFFIXES, format, "format")
    target, record = ExportFolder(folder, found.fields, format, progress), _record(found)

    def save(image: "Segmented") -> None:
        mask = found.mask(image)
        target.write(image.source, mask, record, turned=as_stored, unfamiliar=image.unfamiliar)

    for done, _ in enumerate(run_tasks(save, found.images, progress), 1):
        progress.report("Writing masks", done, len(found.images))
    target.remove_outdated([image.source for image in found.images])


def save_table(found: "Segmentation", path: Path, *, objects: bool) -> None:
    _check(found, path, ".csv")
    write_csv(path, _object_rows(found) if objects else _class_rows(found))
    stamp(path, _record(found))


def save_overlays(
    found: "Segmentation", folder: str | os.PathLike[str], progress: Progress
) -> None:
    paths, record = output_paths(found.fields, folder, ".overlay.png"), _record(found)
    for path in paths.values():
        require_replaceable(path)

    def save(image: "Segmented") -> None:
        picture = np.asarray(overlay(found, image, _OVERLAY_SIDE))
        write_file(paths[image.source], encode_png(picture))
        stamp(paths[image.source], record)

    for done, _ in enumerate(run_tasks(save, found.images, progress), 1):
        progress.report("Writing overlays", done, len(found.images))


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
    stamp(path, _record(found))
