"""Explaining the difference of two aligned pictures by a watermark on one of them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lookalike.images.pixels import Array
from lookalike.organising.copies.masks import RIM, eroded, plain_ground, share
from lookalike.organising.copies.residuals import Layers, Residual

_MOST_MARKED, _LEAST_WIDTH = 0.6, 0.08  # of the area, with its surroundings; of a side


class Watermark(NamedTuple):
    bearer: int
    """Which of the two pictures has it."""
    clear: Array
    """The mask of the overlap that is well away from it."""


def find_watermark(
    pair: tuple[Layers, Layers], residual: Residual, overlap: Array
) -> Watermark | None:
    """Explain a residual by a watermark, or return None if that fails.

    A watermark only lightens, or only darkens, where other writing or a moved thing does both.
    """
    mark, strong = residual.outliers, residual.values[residual.outliers]
    if not strong.size or abs(strong.sum()) < 0.97 * np.abs(strong).sum():
        return None
    near = ~eroded(~mark, 2 * RIM, edge=True)
    width = max(np.ptp(np.flatnonzero(mark.any(axis=n))) / mark.shape[1 - n] for n in (0, 1))
    if width < _LEAST_WIDTH or share(near & overlap) > _MOST_MARKED * share(overlap):
        return None
    # Its faint parts, such as white on a pale ground, lie further out than its outliers.
    if not residual._replace(ratios=residual.ratios.clip(max=3)).is_noise(clear := overlap & ~near):
        return None
    lighter = int(strong.sum() > 0)
    light, dark = pair[lighter].soft, pair[1 - lighter].soft
    pieces = np.bincount(ndimage.label(mark)[0][mark])
    is_lettering = pieces.max() < 0.6 * pieces.sum() and width > 2 * _LEAST_WIDTH
    edges = [np.square(each[near]).sum() for each in residual.laplacians]
    if edges[1 - lighter] > 1.3 * edges[lighter]:
        # Dark on light, as a flaw or an entry in a form is too.
        is_mark = is_lettering and not plain_ground(light).any()
        return Watermark(1 - lighter, clear) if is_mark else None
    is_smooth = np.abs(residual.laplacians[1 - lighter]) < 0.03
    if share(is_smooth) > 0.4 and (ground := plain_ground(dark)).any():
        # In a drawing, only sheer lettering across what is drawn is not one more thing in it.
        is_sheer = (np.abs(strong) / (256 - dark[mark])).max() < 0.8
        is_across = share(ground[mark]) < 0.5 or share(is_smooth[mark]) < 0.5
        if not (is_lettering and is_sheer and is_across):
            return None
    return Watermark(lighter, clear)
