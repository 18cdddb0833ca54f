"""The 8x8 patches that an image's model describes."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lookalike.compiling import also_in_kernels, deferred
from lookalike.errors import ImageError
from lookalike.images.colour import MID_GREY, RGB_TO_YBR
from lookalike.images.pixels import Array, Pixels

PATCH_SIDE = 8
PATCH_SIZE = PATCH_SIDE**2

# Steps of the R2 low-discrepancy sequence: the inverse powers of the plastic number.
_R2_STEPS = 1.324717957244746 ** -np.array([[1.0], [2.0]])
_SPOTS = np.array([[0, 0, 7, 7, 4], [0, 7, 0, 7, 4]])  # a patch's corners and its middle
_MASKED_CANDIDATES, _FEWEST_MASKED = 16_000, 32
_MID = np.float32(MID_GREY)
(_YR, _YG, _YB), (_BR, _BG, _BB), (_RR, _RG, _RB) = RGB_TO_YBR


def require_patch(height: int, width: int, what: str = "it") -> None:
    if min(height, width) < PATCH_SIDE:
        raise ImageError(
            f"{what} is too small ({width}x{height} pixels; the least is {PATCH_SIDE}x{PATCH_SIDE})"
        )


@lru_cache(maxsize=64)
def spread_corners(height: int, width: int, count: int) -> Array:
    """(2, n) rows and columns of up to `count` patches. Every prefix covers the image evenly.

    They depend on the shape alone, so equal pixels always give equal models.
    """
    extent = np.array([[height], [width]]) - PATCH_SIDE + 1
    if extent.prod() <= count:
        every = np.indices(extent.ravel()).reshape(2, -1)
        return np.random.default_rng(0).permutation(every, axis=1)
    return np.asarray((0.5 + _R2_STEPS * np.arange(count)) % 1 * extent, np.intp)


@lru_cache(maxsize=8)
def lattice_corners(height: int, width: int) -> Array:
    """Return (2, n) corners of every second patch, shuffled so that any prefix is typical."""
    every = 2 * np.indices([(side - PATCH_SIDE) // 2 + 1 for side in (height, width)])
    return np.random.default_rng(0).permutation(every.reshape(2, -1), axis=1)


def patches_at(pixels: Pixels, corners: Array) -> Array:
    """(n_channels, n_patches, 64) float32 patches in Y or YBR, zero at mid grey."""
    rows, columns = corners
    if pixels.ndim == 2:
        grey = sliding_window_view(pixels, (PATCH_SIDE, PATCH_SIDE))[rows, columns]
        centred: Array = np.subtract(grey, MID_GREY, dtype=np.float32)
        return centred.reshape(1, -1, PATCH_SIZE)
    lines = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    lines.flags.writeable = False  # so that one compiled kernel serves all
    planes = np.empty((3, len(rows), PATCH_SIZE), np.float32)
    _gather_colour(lines, np.ascontiguousarray(corners), planes.reshape(3, -1))
    return planes


def _gather_in_numpy(lines: Array, corners: Array, out: Array) -> None:
    rgb = sliding_window_view(lines, (PATCH_SIDE, 3 * PATCH_SIDE))[corners[0], 3 * corners[1]]
    out[:] = _ybr(*rgb.reshape(-1, 3).T)


@deferred(_gather_in_numpy)
def _gather_colour(lines: Array, corners: Array, out: Array) -> None:
    """Fill (3, n_pixels) with the YBR of the patches at some corners."""
    rgb = np.empty(out.size, lines.dtype)  # side by side, since only one long loop vectorises
    for n in range(corners.shape[1]):
        for i in range(PATCH_SIDE):
            line = lines[corners[0, n] + i, 3 * corners[1, n] :]
            to = rgb[3 * (n * PATCH_SIZE + i * PATCH_SIDE) :]
            for j in range(3 * PATCH_SIDE):
                to[j] = line[j]
    for n in range(out.shape[1]):
        out[0, n], out[1, n], out[2, n] = _ybr(rgb[3 * n], rgb[3 * n + 1], rgb[3 * n + 2])


@also_in_kernels
def _ybr(red: Array, green: Array, blue: Array) -> tuple[Array, Array, Array]:
    r, g, b = red - _MID, green - _MID, blue - _MID
    return _YR * r + _YG * g + _YB * b, _BR * r + _BG * g + _BB * b, _RR * r + _RG * g + _RB * b


def in_colour(patches: Array) -> Array:
    """Grey patches with no chroma, or colour ones as they are."""
    return patches if len(patches) == 3 else np.concatenate([patches, 0 * patches, 0 * patches])


def spread_patches(pixels: Pixels, count: int, mask: Array | None = None) -> Array:
    """Cut up to `count` evenly spread patches; with a mask, those that lie best within it."""
    height, width = pixels.shape[:2]
    if mask is None:
        return patches_at(pixels, spread_corners(height, width, count))
    corners = spread_corners(height, width, _MASKED_CANDIDATES)
    spots = corners[:, None] + _SPOTS[..., None]
    covered = mask[spots[0] * mask.shape[0] // height, spots[1] * mask.shape[1] // width].sum(
        axis=0
    )
    enough = np.sort(covered)[-min(_FEWEST_MASKED, len(covered))]
    return patches_at(pixels, corners[:, covered >= max(enough, min(covered.max(), 1))][:, :count])
