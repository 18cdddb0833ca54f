"""Segmenting every image of a collection. What is finished is stored, so it can be resumed."""

import math
import os
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from lookalike.caching import ArrayCache
from lookalike.collection.collection import Collection
from lookalike.collection.stroke_files import ExportFolder, outside
from lookalike.collection.stroke_sets import GivenStrokes, StrokeSet
from lookalike.errors import ImageError, LookalikeError, look_up
from lookalike.images.pixels import Array
from lookalike.io.decode import reason_for
from lookalike.io.label_images import MASK_SUFFIXES, decode_mask, encode_mask
from lookalike.items.fields import Field, fields_of
from lookalike.jobs import Cluster, Progress, final, run_tasks, serial_blas
from lookalike.segmentation.experts import require_experts
from lookalike.segmentation.features import FieldFeatures
from lookalike.segmentation.mask_source import MaskSource
from lookalike.segmentation.mask_store import MaskStore, MeasuredMask
from lookalike.segmentation.objects import ObjectOptions, measure_mask
from lookalike.segmentation.results import Segmentation
from lookalike.segmentation.segmenter import Segmenter, SegmentOptions
from lookalike.segmentation.segmenter_files import decode_segmenter, encode_segmenter
from lookalike.segmentation.training import LOCKS, Trainer
from lookalike.segmentation.validation import LockedOptions

_LARGE = 4_000_000  # pixels; larger images go one at a time, with their windows spread instead
_CACHE_BYTES = 200_000_000
_YIELD_SECONDS = 1
_LOST = "its mask was lost, as when the index is rebuilt meanwhile; segment it again"

Task = tuple[Field, list[Array]]
"""A field, with its stored mask and scores if only its objects are to be measured again."""
Outcome = tuple[Field, MeasuredMask | str]
"""A field with its results, or with why it failed."""


def segment(
    collection: Collection,
    strokes: GivenStrokes | None = None,
    *,
    segmenter: str | os.PathLike[str] | None = None,
    rule: str | None = None,
    options: Mapping[str, Any] | None = None,
    split: bool | None = None,
    fill_holes: bool | None = None,
    min_area: int | None = None,
    out: str | os.PathLike[str] | None = None,
    format: str = "png",
    as_stored: bool = False,
    zero_is_class: bool = False,
    trust_strokes: bool = False,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> Segmentation:
    """Learn classes from a few strokes, and find and measure them in every image.

    If it is stopped, a later call with the same strokes goes on from there. A saved set has its own
    rule and options, which those that are given replace.

    Args:
        collection: An indexed collection.
        strokes: A folder of PNG files that are named as the images are; the name of a saved set;
            or an array for each painted item. 0 is unpainted, and 1, 2, ... are classes.
        segmenter: In place of strokes, a file that `save_segmenter` wrote. It is never retrained.
        rule: "best", or any representation that has the use "segment".
        options: Any of "experts", "scale", "normalised" and "smoothing", which are then not
            chosen. A result's `options` are all four.
        split: Whether objects that touch are parted at their necks.
        fill_holes: Whether an object includes its holes.
        min_area: The pixels that an object must have.
        out: A folder in which to write every image's mask.
        format: That of the masks: "png", "indexed" or "tiff".
        as_stored: Whether masks lie as their files store them, with any Orientation tag ignored.
        zero_is_class: Whether files or arrays are whole masks, in which 0 is a class too.
        trust_strokes: Whether to take files or arrays that would be refused as doubtful.
        progress: Reports on the work, and can cancel it.
        scheduler: The address of a Dask scheduler whose workers are to segment the images.
    """
    progress = progress or Progress()
    look_up(MASK_SUFFIXES, format, "format")
    fields = fields_of(collection.wait_for_items(progress))
    if strokes is not None and segmenter is None:
        checks = {"zero_is_class": zero_is_class, "trust_strokes": trust_strokes}
        painted = collection.strokes.resolve(strokes, progress, **checks)
        painted = replace(painted, rule=rule or painted.rule)
        if options is not None:
            require_experts(LockedOptions.of(options).experts, painted.rule)
            painted = replace(painted, options={**painted.options, LOCKS: dict(options)})
        if folder := collection.strokes.folder_meant(strokes):
            fields = outside(fields, folder)
        source = MaskSource.of_strokes(painted)
    elif segmenter is not None and strokes is None and not (rule or options):
        source = MaskSource.of_file(segmenter)
    else:
        raise LookalikeError(
            "Give either strokes, with any rule and options, or a saved segmenter."
        )
    given: dict[str, Any] = {"split": split, "fill_holes": fill_holes, "min_area": min_area}
    objects = replace(source.objects, **{k: v for k, v in given.items() if v is not None})
    if out is not None:
        ExportFolder(out, fields, format, progress)  # so that a mistake is found before the work
    with collection.on_cluster(scheduler, progress=progress):
        found = final(segmenting(collection, replace(source, objects=objects), fields, progress))
    if out is not None:
        found.save_masks(out, format=format, as_stored=as_stored, progress=progress)
    return found


def segmenting(
    collection: Collection,
    source: MaskSource,
    fields: Sequence[Field],
    progress: Progress,
    options: SegmentOptions | None = None,
) -> Iterator[Segmentation]:
    """Run `segment` as a job. `options` saves choosing again, if it was made for these strokes."""
    store = MaskStore(
        collection.feature_store.index, source.version, source.pixel_size, source.objects
    )
    data = source.saved or store.segmenter() or _trained(source.strokes, options, progress)
    store.claim(source.strokes.key)
    store.put_segmenter(data)
    segmenter = replace(decode_segmenter(data, "The segmenter")[0], pixel_size=source.pixel_size)
    unfinished = store.unfinished(fields)
    waiting = list({(f.key, f.item.pixel_size, f.aspect): f for f in unfinished}.values())
    failures, due, cluster = {}, time.monotonic(), collection.feature_store.cluster
    with closing(_outcomes(segmenter, store, waiting, progress, cluster)) as outcomes:
        for field, outcome in outcomes:
            if isinstance(outcome, str):
                failures[field.key] = outcome
            else:
                store.put(field, outcome)
            if (began := time.monotonic()) >= due:
                yield Segmentation.of(store, source, fields, collection)
                due = began + max(_YIELD_SECONDS, 20 * (time.monotonic() - began))
    store.put_failures({one.key: failures.get(one.key, _LOST) for one in store.unfinished(fields)})
    yield Segmentation.of(store, source, fields, collection)


def _trained(strokes: StrokeSet, options: SegmentOptions | None, progress: Progress) -> bytes:
    trainer = Trainer(_CACHE_BYTES)
    fitted = trainer.fit(strokes, options or trainer.choose(strokes, progress), progress)
    return encode_segmenter(fitted, strokes.classes)


def _outcomes(
    segmenter: Segmenter,
    store: MaskStore,
    fields: Sequence[Field],
    progress: Progress,
    cluster: Cluster | None,
) -> Generator[Outcome, None, None]:
    def is_spread(field: Field) -> bool:
        return not cluster and (len(fields) == 1 or math.prod(field.inner_shape) > _LARGE)

    def tasks(spread: bool) -> Iterator[Task]:
        for field in (one for one in fields if is_spread(one) == spread):
            kept = [store.many(part, [field]).get(field) for part in ("mask", "scores")]
            yield field, [one for one in kept if one is not None]

    work = partial(segment_field, segmenter, store.options, None if cluster else progress)
    progress.report("Segmenting", 0, len(fields))
    with closing(run_tasks(work, tasks(False), progress, cluster=cluster)) as results:
        for done, outcome in enumerate(chain(results, map(work, tasks(True))), 1):
            yield outcome
            progress.report("Segmenting", done, len(fields))


def _find_mask(segmenter: Segmenter, field: Field, progress: Progress) -> tuple[Array, Array]:
    """Return a field's mask, with its margin, and the `scores` of `MeasuredMask`."""
    reading = {
        **segmenter.reading,
        "common": tuple(r and tuple(r) for r in segmenter.reading["common"]),
    }
    item = replace(field.item, layout=replace(field.item.layout, **reading))
    features = FieldFeatures(replace(field, item=item), segmenter.channels, ArrayCache(0))
    inner, doubt, novelty = np.empty(features.image.pixels.shape[:2], np.uint8), 0.0, 0.0
    for piece in segmenter.pieces(features, segmenter.windows(features), progress):
        inner[piece.place], novelty = piece.numbers, piece.novelty
        doubt += float(piece.doubts.sum())
        progress.check()
    if not (n_real := np.count_nonzero(inner)):
        raise ImageError("none of its pixels holds data")
    return features.image.padded(inner), np.array([[doubt / 255 / n_real, novelty]])


@serial_blas()
def segment_field(
    segmenter: Segmenter, options: ObjectOptions, progress: Progress | None, task: Task
) -> Outcome:
    """Segment and measure one image. Any executor can run it."""
    field, kept = task
    try:
        if len(kept) == 2:
            (data, scores), mask = kept, decode_mask(kept[0].tobytes())
        else:
            mask, scores = _find_mask(segmenter, field, progress or Progress())
            data = np.frombuffer(encode_mask(mask), np.uint8)[None]
        return field, MeasuredMask(
            data, scores, *measure_mask(mask, field, segmenter.numbers, options)
        )
    except (ImageError, MemoryError) as error:
        return field, reason_for(error)
