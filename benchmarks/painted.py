"""Made-up pictures whose every pixel has a known class, with a few strokes on each."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

SIDE = 512


def noise(rng, blur, shape=(SIDE, SIDE)):
    field = ndimage.gaussian_filter(rng.normal(size=shape), blur, mode="wrap")
    return field / field.std()


def mosaic(textures, seed):
    """Five of these files' textures within curved borders: pixels, truth, and a stroke in each."""
    rng = np.random.default_rng(seed)
    places = np.array([(1, 1), (1, 3), (3, 1), (3, 3), (2, 2)]) * SIDE / 4
    places += rng.uniform(-30, 30, places.shape)
    bent = np.indices((SIDE, SIDE)) + 18 * np.array([noise(rng, 40), noise(rng, 40)])
    truth = np.argmin([np.hypot(*(bent - place[:, None, None])) for place in places], axis=0) + 1
    pixels, strokes = np.zeros((2, SIDE, SIDE), np.uint8)
    for number, path in enumerate(rng.choice(textures, 5, replace=False), 1):
        top, left = rng.integers(0, 128, 2)
        texture = np.asarray(Image.open(path).convert("L"))[top:, left:][:SIDE, :SIDE]
        pixels[truth == number] = texture[truth == number]
        depth = ndimage.distance_transform_edt(np.pad(truth == number, 1))[1:-1, 1:-1]
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        angle, line = rng.uniform(0, np.pi), Image.new("1", (SIDE, SIDE))
        across, down = 50 * np.cos(angle), 50 * np.sin(angle)
        ImageDraw.Draw(line).line([x - across, y - down, x + across, y + down], 1, 9)
        strokes[np.asarray(line) & (truth == number)] = number
    return pixels, truth.astype(np.uint8), strokes


def dabs(truth, rng, count=12):
    """Round dabs on each class, cut off at its border."""
    strokes, (rows, columns) = np.zeros_like(truth), np.indices(truth.shape)
    for number in np.unique(truth):
        for y, x in rng.choice(np.argwhere(truth == number), count):
            strokes[(np.hypot(rows - y, columns - x) <= 4) & (truth == number)] = number
    return strokes


def grains(seed):
    """Large and small grains with bright rims, under an exposure that changes between pictures."""
    rng = np.random.default_rng([seed, 1])
    large = noise(rng, 13) > rng.uniform(0, 0.4)
    outside = ndimage.distance_transform_edt(~large)
    small = (noise(rng, 2.6) > 1.5) & (outside > 9)
    truth = (1 + large + 2 * small).astype(np.uint8)
    inside = ndimage.distance_transform_edt(large)
    relief = 10 * np.exp(-outside / 7) * ~large - large * (3 + 8 * np.exp(-inside / 7)) - 14 * small
    relief = ndimage.gaussian_filter(relief, 1.3) + 3 * noise(rng, 60) + 2.5 * noise(rng, 0.6)
    pixels = rng.uniform(90, 190) + rng.uniform(0.8, 1.3) * relief
    return pixels.clip(0, 255).astype(np.uint8), truth, dabs(truth, rng)


def layers(seed):
    """A grey layer between a dark and a bright one. Only brightness tells them apart."""
    rng = np.random.default_rng([seed, 2])
    depth = np.arange(SIDE)[:, None] - rng.uniform(90, 420) + 16 * noise(rng, 22)
    layer = np.abs(depth) < rng.uniform(10, 45) + 3 * noise(rng, 12)
    grey = np.where(layer, 105, np.where(depth < 0, 165, 80)) + 5 * noise(rng, 9)
    grey = np.where((noise(rng, 5) > 1.3) & (depth < 0) & ~layer, 200, grey)
    pores = noise(rng, 4) > 2.2
    grey = ndimage.gaussian_filter(np.where(pores, 25, grey), 1.2) + 11 * noise(rng, 0.5)
    truth = np.where(pores, 3, 1 + layer).astype(np.uint8)
    return grey.clip(0, 255).astype(np.uint8), truth, dabs(truth, rng)


def precipitates(seed):
    """Clusters of faint round particles, 4 to 14 pixels across, between grains with bright rims."""
    rng = np.random.default_rng([seed, 3])
    large = noise(rng, 16) > 0.2
    outside, (rows, columns) = ndimage.distance_transform_edt(~large), np.indices(large.shape)
    truth, darkness, free = (1 + large).astype(np.uint8), 11.0 * large, outside - 7
    for y, x in rng.choice(np.argwhere(outside > 12), 260):
        if free[y, x] > (radius := np.clip(rng.lognormal(1.4, 0.3), 2, 7)):
            gap = np.hypot(rows - y, columns - x) - radius
            truth[gap <= 0], darkness[gap <= 0] = 3, rng.uniform(1.5, 3) * (radius + 2)
            free = np.minimum(free, gap - 1.5)
    relief = ndimage.gaussian_filter(10 * np.exp(-outside / 7) * ~large - darkness, 1.6)
    relief += 3 * noise(rng, 60) + 2 * noise(rng, 0.6)
    pixels = rng.uniform(90, 190) + rng.uniform(0.8, 1.3) * relief
    return pixels.clip(0, 255).astype(np.uint8), truth, dabs(truth, rng)


def coatings(seed):
    """A porous layer between a bright coat and a substrate that is nearly as dark as the layer."""
    rng, shape = np.random.default_rng([seed, 4]), (2 * SIDE, 2 * SIDE)
    depth = np.arange(shape[0])[:, None] - rng.uniform(450, 600)
    top = depth + 12 * noise(rng, 14, shape) > 0
    bottom = depth + 8 * noise(rng, 40, shape) > rng.uniform(90, 220)
    grey = np.where(bottom, rng.uniform(62, 76), np.where(top, 70 + 2 * noise(rng, 6, shape), 215))
    grey[~top & (noise(rng, 12, shape) > 1) & (noise(rng, 2, shape) < 0.4)] = 85
    is_pore = noise(rng, 9, shape) > np.where(bottom, 2.4, 1.6)
    is_pore |= ~bottom & (noise(rng, 2.5, shape) > 1.9)
    grey = ndimage.gaussian_filter(np.where(is_pore, 25, grey), 1.2) + 4 * noise(rng, 0.5, shape)
    truth = (1 + (top & ~bottom)).astype(np.uint8)
    return (rng.uniform(0.9, 1.1) * grey).clip(0, 255).astype(np.uint8), truth, dabs(truth, rng, 15)
