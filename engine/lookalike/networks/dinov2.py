"""DINOv2 small (Oquab et al., 2023), as a `Network`.

Its vector has three blocks: the class token, which says what a picture shows, and layer 9's mean
and layer 6's spread, which say what it is made of.
"""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import covered_cells
from lookalike.networks import gradient, installed, vision
from lookalike.networks.network import Backward, Gradient, Network
from lookalike.networks.transformer import grid_for

_SIDE = 196  # the least tried that keeps every benchmark within half a point of mAP
_MEAN_LAYER, _SPREAD_LAYER = 9, 6
_BLOCK_WEIGHTS = np.sqrt([1, 0.5, 10])  # chosen on Brodatz, COIL-100 and Corel-1k
_STEPS = 200  # of an int8, in a unit of length
_MOST_TOKENS_ACROSS = 37  # as in its training


def _embed(pixels: Pixels, side: int, mask: Array | None) -> Array:
    network = vision.load_vision()
    if mask is None:
        summary = network.summarise(pixels, [_SPREAD_LAYER, _MEAN_LAYER], side)
        blocks = np.array([summary.class_token, summary.means[1], summary.spreads[0]])
    else:
        tokens = network.tokens(pixels, [_SPREAD_LAYER, _MEAN_LAYER, vision.N_LAYERS], side)
        early, middle, _ = tokens.patches[:, covered_cells(mask, tokens.patches.shape[1:3])]
        blocks = np.array([tokens.class_tokens[-1], middle.mean(axis=0), early.std(axis=0)])
    scales = _BLOCK_WEIGHTS * _STEPS / (np.linalg.norm(blocks, axis=1) + 1e-9)
    return np.asarray(np.rint(blocks * scales[:, None]).clip(-127, 127), np.int8).ravel()


def _last_tokens(pixels: Pixels) -> Array:
    return np.asarray(vision.load_vision().tokens(pixels, [vision.N_LAYERS]).patches[0])


def _halfway_tokens(pixels: Pixels) -> Array:
    """Return the middle layer's tokens, of a picture that is resized as little as possible."""
    rows, columns = (
        min(max(round(side / vision.PATCH_SIDE), 1), _MOST_TOKENS_ACROSS)
        for side in pixels.shape[:2]
    )
    layer = vision.N_LAYERS // 2
    tokens = vision.load_vision(layer).tokens(pixels, [layer], (rows, columns))
    return np.asarray(tokens.patches[0])


def _middle_tokens(pixels: Pixels, side: int) -> Array:
    layers = [_SPREAD_LAYER, _MEAN_LAYER]
    return vision.load_vision(_MEAN_LAYER).tokens(pixels, layers, side).patches


def _input_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    rows, columns = grid_for(shape, _SIDE // vision.PATCH_SIDE)
    return rows * vision.PATCH_SIDE, columns * vision.PATCH_SIDE


def _float_code(picture: Array, layer: int | None) -> tuple[Array, Backward]:
    """Return `_embed`'s three blocks unrounded, or else one layer's class token at unit length."""
    coder = gradient.load_coder()
    if layer is not None:
        token, through_network = coder.class_token(picture, layer)
        unit, through_length = gradient.unit_length(token)
        return unit, lambda at_unit: through_network(through_length(at_unit))
    (early, middle, last), backward = coder.tokens(
        picture, [_SPREAD_LAYER, _MEAN_LAYER, vision.N_LAYERS]
    )
    centred = early[1:] - early[1:].mean(axis=0)
    spread, scales = centred.std(axis=0), (_BLOCK_WEIGHTS[:, None] * _STEPS).astype(np.float32)
    blocks, through_lengths = gradient.unit_length(
        np.array([last[0], middle[1:].mean(axis=0), spread])
    )

    def through_blocks(at_code: Array) -> Array:
        at_class, at_mean, at_spread = through_lengths(at_code.reshape(blocks.shape) * scales)
        at_early, at_middle = np.zeros_like(early), np.zeros_like(middle)
        at_early[1:] = centred * (at_spread / (spread + 1e-9) / len(centred))
        at_middle[1:] = at_mean / len(centred)
        return backward([at_early, at_middle, at_class[None]])

    # The way back ignores the clipping, so that a value which is too large is still drawn back.
    return np.ravel(blocks * scales).clip(-127, 127), through_blocks


DINOV2 = Network(
    key=f"learned/{installed.version('vision')}",
    side=_SIDE,
    full_side=vision.SIDE,
    embed=_embed,
    patch_tokens=_last_tokens,
    dense_tokens=_halfway_tokens,
    middle_tokens=_middle_tokens,
    gradient=Gradient(
        code=_float_code,
        n_layers=vision.N_LAYERS,
        patch_side=vision.PATCH_SIDE,
        input_shape=_input_shape,
    ),
    model="vision",
    int8_unit=2 * _STEPS**2,
)
