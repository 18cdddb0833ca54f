"""DINOv2 small (Oquab et al., 2023), as a `Network`.

Its vector has three blocks: the class token, which says what a picture shows, and layer 9's mean
and layer 6's spread, which say what it is made of.
"""

import numpy as np

from lookalike.images.pixels import Array, Pixels
from lookalike.images.regions import covered_cells
from lookalike.networks import gradient, installed, vision
from lookalike.networks.network import Gradient, Network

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
    tokens = vision.load_first_half().tokens(pixels, [vision.N_LAYERS // 2], (rows, columns))
    return np.asarray(tokens.patches[0])


def _class_token(picture: Array, layer: int) -> Array:
    return gradient.load_coder().code(picture, layer)


def _cosine_loss(picture: Array, layer: int, target: Array) -> tuple[float, Array]:
    return gradient.load_coder().loss(picture, layer, target)


DINOV2 = Network(
    key=f"learned/{installed.version('vision')}",
    side=vision.SIDE,
    embed=_embed,
    patch_tokens=_last_tokens,
    dense_tokens=_halfway_tokens,
    gradient=Gradient(
        code=_class_token,
        loss=_cosine_loss,
        n_layers=vision.N_LAYERS,
        patch_side=vision.PATCH_SIDE,
        side=vision.SIDE // 2,
    ),
    model="vision",
    int8_unit=2 * _STEPS**2,
    n_blocks=len(_BLOCK_WEIGHTS),
)
