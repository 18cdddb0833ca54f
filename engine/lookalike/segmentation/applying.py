"""Segmenting every image of a collection. What is finished is stored, so it can be resumed."""

import math
import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from lookalike.caching import ArrayCache
from lookalike.collection.collection import Collection
from lookalike.collection.stroke_files import ExportFolder, outside
from lookalike.collection.strokes import Given, StrokeSet
from lookalike.errors import ImageError, look_up
from lookalike.images.pixels import Array
from lookalike.io.decode import reason_for
from lookalike.io.label_images import MASK_SUFFIXES, encode_mask
from lookalike.items.fields import Field, fields_of
from lookalike.jobs import Cluster, Progress, final, run_tasks, serial_blas
from lookalike.segmentation.experts import ensembles
from lookalike.segmentation.features import FieldFeatures
from lookalike.segmentation.objects import find_objects
from lookalike.segmentation.results import MaskStore, Segmentation
from lookalike.segmentation.segmenter import Segmenter, SegmentOptions
from lookalike.segmentation.training import Trainer, require_two_classes, strokes_key
from lookalike.segmentation.windows import windows

_LARGE = 4_000_000  # pixels; larger images go one at a time, with their windows spread instead
_CACHE_BYTES = 200_000_000
_YIELD_SECONDS = 1
_LOST = "its mask was lost, as when the index is rebuilt meanwhile; segment it again"

Outcome = tuple[Field, tuple[bytes, Array, float] | str]
"""A field with its mask's file, its objects and its mean doubt; or with why it failed."""


def segment(
    collection: Collection,
    strokes: Given,
    *,
    rule: str | None = None,
    out: str | os.PathLike[str] | None = None,
    format: str = "png",
    as_stored: bool = False,
    zero_is_class: bool = False,
    trust_strokes: bool = False,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> Segmentation:
    """Learn classes from a few strokes, and find and measure them in every image.

    If it is stopped, a later call with the same strokes goes on from there.

    Args:
        collection: An indexed collection.
        strokes: A folder of PNG files that are named as the images are; the name of a saved set;
            or an array for each painted item. 0 is unpainted, and 1, 2, ... are classes.
        rule: "best", or any representation that has the use "segment". None takes the set's own.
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
    painted = collection.strokes.resolve(
        strokes, progress, zero_is_class=zero_is_class, trust_strokes=trust_strokes
    )
    painted = replace(painted, rule=rule or painted.rule)
    if folder := collection.strokes.folder_meant(strokes):
        fields = outside(fields, folder)
    if out is not None:
        ExportFolder(out, fields, format, progress)  # so that a mistake is found before the work
    with collection.on_cluster(scheduler, progress=progress):
        found = final(segmenting(collection, painted, fields, progress))
    if out is not None:
        found.save_masks(out, format=format, as_stored=as_stored, progress=progress)
    return found


def segmenting(
    collection: Collection,
    strokes: StrokeSet,
    fields: Sequence[Field],
    progress: Progress,
    options: SegmentOptions | None = None,
) -> Iterator[Segmentation]:
    """Run `segment` as a job. `options` saves choosing again, if it was made for these strokes."""
    ensembles(strokes.rule)
    require_two_classes(strokes)
    masks = MaskStore(collection.feature_store.index, strokes_key(strokes))
    masks.claim(strokes.key)
    done = masks.finished()
    waiting = list({field.key: field for field in fields if field.key not in done}.values())
    failures: dict[str, str] = {}
    if waiting:
        trainer = Trainer(_CACHE_BYTES)
        segmenter = trainer.fit(strokes, options or trainer.choose(strokes, progress), progress)
        del trainer
        masks.put_summary(segmenter.options.summary)
        due = time.monotonic()
        with closing(
            _outcomes(segmenter, waiting, progress, collection.feature_store.cluster)
        ) as outcomes:
            for field, outcome in outcomes:
                if isinstance(outcome, str):
                    failures[field.key] = outcome
                else:
                    masks.put(field, *outcome)
                if (began := time.monotonic()) >= due:
                    yield masks.segmentation(strokes, fields)
                    due = began + max(_YIELD_SECONDS, 20 * (time.monotonic() - began))
    lost = {field.key for field in fields} - masks.finished()
    masks.put_failures({key: failures.get(key, _LOST) for key in lost})
    yield masks.segmentation(strokes, fields)


def _outcomes(
    segmenter: Segmenter, fields: Sequence[Field], progress: Progress, cluster: Cluster | None
) -> Generator[Outcome, None, None]:
    def is_spread(field: Field) -> bool:
        return not cluster and (len(fields) == 1 or math.prod(field.inner_shape) > _LARGE)

    small, large = ([f for f in fields if is_spread(f) == kind] for kind in (False, True))
    work = partial(segment_field, segmenter, None if cluster else progress)
    progress.report("Segmenting", 0, len(fields))
    with closing(run_tasks(work, small, progress, cluster=cluster)) as results:
        for done, outcome in enumerate(chain(results, map(work, large)), 1):
            yield outcome
            progress.report("Segmenting", done, len(fields))


@serial_blas()
def segment_field(segmenter: Segmenter, progress: Progress | None, field: Field) -> Outcome:
    """The task for one image. Any executor can run it."""
    progress = progress or Progress()
    try:
        features, doubt = FieldFeatures(field, segmenter.channels, ArrayCache(0)), 0.0
        inner = np.empty(features.image.pixels.shape[:2], np.uint8)
        every = windows(inner.shape, segmenter.options.scale)
        for piece in segmenter.pieces(features, every, progress):
            inner[piece.place], doubt = piece.numbers, doubt + float(piece.doubts.sum())
            progress.check()
        if not (n_real := np.count_nonzero(inner)):
            raise ImageError("none of its pixels holds data")
        data = encode_mask(features.image.padded(inner))
        down, across = field.reduction(features.image.shape)
        del features  # the pixels make room for the objects' labels
        objects = find_objects(inner, segmenter.numbers) * [[1], [down * across], [1]]
        return field, (data, objects, doubt / 255 / n_real)
    except (ImageError, MemoryError) as error:
        return field, reason_for(error)
