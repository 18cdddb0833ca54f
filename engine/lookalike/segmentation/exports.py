"""A segmentation as tables, overlays and a report."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from lookalike.collection.stroke_files import output_paths, require_replaceable, write_file
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.pixels import Array, fit_within, more_contrast, resize, to_bytes
from lookalike.io.encode import check_output, encode_png
from lookalike.io.label_images import PALETTE, outlined
from lookalike.jobs import Progress, run_tasks
from lookalike.lengths import format_length
from lookalike.tables.reports import MOST_IN_A_PART, Bar, Figure, Section, write_report
from lookalike.tables.spreadsheets import write_csv

if TYPE_CHECKING:
    from lookalike.segmentation.results import Segmentation, Segmented

_TINT, _OVERLAY_SIDE, _REPORT_SIDE = 0.18, 4096, 420


def unit_of(image: "Segmented") -> tuple[str, float]:
    """Name the unit of an image's lengths in a table, and say how many make one of `areas`."""
    return ("µm", 1e6) if image.item.pixel_size else ("pixel", 1.0)


def diameters(areas: Array) -> Array:
    """Return those of circles with these areas."""
    return np.asarray(2 * np.sqrt(areas / np.pi))


def _tidy(*values: float) -> list[float]:
    return [float(f"{value:.9g}") for value in values]


def _rows(found: "Segmentation", *, objects: bool) -> Iterator[Sequence[object]]:
    head = "File", "Label", "Class", "Unit"
    if objects:
        yield *head, "Area", "Diameter", "Cut by the edge"
    else:
        sizes = "Mean object area", "Median diameter", "Largest diameter"
        yield *head, "Share", "Area", "Objects", *sizes
    for image in found.images:
        (numbers, _, cut), (unit, size) = (
            found.masks.get("objects", image.source),
            unit_of(image),
        )
        for number, name in found.classes.items():
            start = image.id, image.item.label or "", name, unit
            across = diameters(areas := found.areas(image)[name] * size**2)
            if objects:
                for *own, is_cut in zip(areas, across, cut[numbers == number], strict=True):
                    yield *start, *_tidy(*own), "yes" if is_cut else "no"
            else:
                typical: Sequence[object] = [""] * 3
                if len(areas):
                    typical = _tidy(areas.mean(), np.median(across), across.max())
                yield *start, *_tidy(image.shares[name], areas.sum()), len(areas), *typical


def _check(found: "Segmentation", path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise LookalikeError(f"{path} must end in {' or '.join(suffixes)}.")
    check_output(path, (field.item.path for field in found.fields))


def save_table(found: "Segmentation", path: Path, *, objects: bool) -> None:
    _check(found, path, ".csv")
    write_csv(path, _rows(found, objects=objects))


def overlay(
    found: "Segmentation", image: "Segmented", side: int, contrast: float = 0
) -> Image.Image:
    frame = image.source.read()
    pixels = to_bytes(more_contrast(fit_within(frame.pixels, side), contrast))
    inner = np.ascontiguousarray(frame.inner(found.mask(image)))
    layer = outlined(resize(inner, len(pixels), pixels.shape[1], Image.Resampling.NEAREST), _TINT)
    under = Image.fromarray(pixels).convert("RGBA")
    return Image.alpha_composite(under, Image.fromarray(layer)).convert("RGB")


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
        buffer, lines = io.BytesIO(), [image.id, *_lines(found, image)]
        try:
            overlay(found, image, _REPORT_SIDE, contrast=1).save(buffer, "JPEG", quality=85)
        except ImageError as error:
            lines.append(f"It is not shown, since {error.reason}.")
        return Figure(buffer.getvalue(), lines)

    groups, sections = found.by_label(), []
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
        figures = list(run_tasks(figure, shown, progress))
        sections.append(Section(label or "No label", note, figures, bars))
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


def _lines(found: "Segmentation", image: "Segmented") -> Iterator[str]:
    for name, areas in found.areas(image).items():
        yield f"{name}: {image.shares[name]:.1%}; {objects_in_words(areas, image)}"


def objects_in_words(areas: Array, image: "Segmented") -> str:
    if not len(areas):
        return "no objects"
    across = float(np.median(diameters(areas)))
    size = format_length(across, 3) if image.item.pixel_size else f"{across:,.1f} pixels"
    return (
        f"{len(areas):,} objects, typically {size} across"
        if len(areas) > 1
        else f"1 object, {size} across"
    )
