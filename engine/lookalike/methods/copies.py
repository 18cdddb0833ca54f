"""Copies of a picture. Re-encoding changes fine texture a lot, and broad layout little."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from lookalike.images.colour import MID_GREY, RGB_TO_YBR, with_channels
from lookalike.images.pixels import Array, Pixels, resize
from lookalike.images.regions import Box, crop

_SIDE, _COLOUR_SIDE = 12, 3
# Differences between layouts, as shares of the query's own contrast.
_SURELY, _PERHAPS = 0.02, 0.3
_GAP = 2.5
_N_CHECKED = 64


class Layouts:
    """Luminance on a 12x12 grid, and then chroma on a 3x3 one."""

    key = "layout/1"

    def describe(self, pixels: Pixels, box: Box | None = None) -> Array:
        # In two steps, so that rounding to 8 bits averages out.
        fine = resize(crop(pixels, box), 4 * _SIDE, 4 * _SIDE, Image.Resampling.BILINEAR)
        cells = fine.reshape(_SIDE, 4, _SIDE, 4, *fine.shape[2:]).mean(axis=(1, 3))
        ybr = with_channels(cells - MID_GREY, 3) @ RGB_TO_YBR.T
        step = _SIDE // _COLOUR_SIDE
        chroma = ybr[..., 1:].reshape(_COLOUR_SIDE, step, _COLOUR_SIDE, step, 2).mean(axis=(1, 3))
        return np.concatenate([ybr[..., 0].ravel(), chroma.ravel()], dtype=np.float32)[None]


def pack_layouts(features: Sequence[Array], channels: int) -> Array:
    """Each ends in minus half its square, so that one product finds the nearest."""
    rows = np.concatenate(features)[:, : None if channels == 3 else _SIDE**2]
    return np.column_stack([rows, -np.vecdot(rows, rows) / 2])


def copies_among(layout: Array, table: Array) -> Array:
    """The places of the copies, closest first: those very near, or near and clear of the rest."""
    layout = layout[: table.shape[1] - 1]
    nearness = table @ np.append(layout, np.float32(1))
    rows = np.sort(np.argpartition(-nearness, min(_N_CHECKED, len(table) - 1))[:_N_CHECKED])
    contrast = max(float(layout[: _SIDE**2].std()), 1e-2) * _SIDE
    gaps = np.linalg.norm(table[rows, :-1] - layout, axis=1) / contrast
    order, near = rows[np.argsort(gaps, kind="stable")], np.sort(gaps)
    beyond = np.inf if len(rows) == len(table) else 0
    clear = (near < _PERHAPS) & (np.append(near[1:], beyond) > _GAP * near)
    return order[: np.flatnonzero((near < _SURELY) | clear).max(initial=-1) + 1]
