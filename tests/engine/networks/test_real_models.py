"""The real weights. `vision`'s tests cannot be skipped if LOOKALIKE_REQUIRE_MODELS is 1."""

import numpy as np
import pytest
import skimage.data

from lookalike.errors import LookalikeError
from lookalike.networks import vision, words
from lookalike.networks.dinov2 import DINOV2
from lookalike.networks.gradient import load_coder
from lookalike.networks.transformer import grid_for, resized_rgb
from tests.models import require

pytestmark = pytest.mark.usefixtures("installed_models")

CAPTIONS = {
    "chelsea": "a cat",
    "coffee": "A cup of coffee!",
    "astronaut": "an astronaut",
    "rocket": "a rocket on its launch pad",
    "brick": "a brick wall",
}
PICTURES = [getattr(skimage.data, name)() for name in CAPTIONS]


def unit(rows):
    return np.array(rows) / np.linalg.norm(rows, axis=-1, keepdims=True)


def test_a_mirrored_part_finds_its_picture():
    require("vision")
    network = vision.load_vision()
    whole = unit([network.summarise(one).class_token for one in PICTURES])
    parts = unit([network.summarise(one[40:, :40:-1]).class_token for one in PICTURES])
    assert whole.shape == (len(PICTURES), 384)
    assert (parts @ whole.T).diagonal().min() > 0.7
    assert (parts @ whole.T)[~np.eye(len(PICTURES), dtype=bool)].max() < 0.4


def in_whole_patches(pixels, across):
    return resized_rgb(pixels, *(vision.PATCH_SIDE * n for n in grid_for(pixels.shape, across)))


@pytest.mark.slow
def test_integer_products_agree_with_floats():
    require("vision")
    coder, network = load_coder(), vision.load_vision()
    assert (coder.n_layers, network.network.patch_side) == (vision.N_LAYERS, vision.PATCH_SIDE)
    exact = unit(
        [coder.class_token(in_whole_patches(one, 16), vision.N_LAYERS)[0] for one in PICTURES]
    )
    rough = unit([network.summarise(one).class_token for one in PICTURES])
    assert np.vecdot(exact, rough).mean() > 0.985


def test_patch_tokens_tell_where_a_texture_is():
    require("vision")
    network, brick, grass = vision.load_vision(), skimage.data.brick(), skimage.data.grass()
    (sought,) = network.summarise(brick[256:, 256:], [9]).means
    (patches,) = network.tokens(
        np.hstack([grass[:256, :256], brick[:256, :256]]), [9], (8, 16)
    ).patches
    heat = unit(patches) @ unit(sought)
    assert np.percentile(heat[:, 8:], 10) > np.percentile(heat[:, :8], 90)


def test_the_float_code_is_the_embedding_and_its_gradient_matches_finite_differences():
    require("vision")
    picture, rng = in_whole_patches(PICTURES[0], 4).astype(np.float32), np.random.default_rng(0)
    code, backward = DINOV2.gradient.code(picture, None)
    rounded = DINOV2.embed(picture, 56, None)
    assert np.linalg.norm(code - rounded) < 0.1 * np.linalg.norm(code)
    for block in np.eye(3, dtype=np.float32):
        weights = block.repeat(384) * rng.standard_normal(len(code), np.float32)
        weights *= np.abs(code) < 120  # short of clipping
        gradient = backward(weights)
        step = 0.01 * gradient / gradient.std()
        ahead, behind = (DINOV2.gradient.code(picture + way, None)[0] for way in (step, -step))
        assert (ahead - behind) @ weights / 2 == pytest.approx(np.sum(gradient * step), rel=0.03)


def test_words_find_their_pictures():
    require("words")
    images = np.array([words.load_image_embedder().embed(one) for one in PICTURES])
    texts = np.array([words.load_text_embedder().embed(one) for one in CAPTIONS.values()])
    assert images.shape == texts.shape == (len(PICTURES), 768)
    assert (texts @ images.T).argmax(axis=1).tolist() == list(range(len(PICTURES)))


def test_odd_texts_are_read_as_text():
    require("words")
    texts = words.load_text_embedder()
    for text in ("a </s> b <pad> <unk>", "\uff1c/s\uff1e b", "象 🐘", "caf\udce9 \x00 au lait"):
        ids = texts.token_ids(text)
        assert 0 not in ids
        assert set(ids[ids.index(1) :]) == {1}
    with pytest.raises(LookalikeError, match="too long"):
        texts.embed("a red bus " * 30)
