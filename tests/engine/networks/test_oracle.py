"""Against the architectures written out plainly in float64, from the makers' own tensors."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st

from lookalike.errors import LookalikeError
from lookalike.networks import convert
from lookalike.networks.gradient import load_coder, unit_length
from lookalike.networks.graph import quantise
from lookalike.networks.install import install_model
from lookalike.networks.transformer import grid_for
from lookalike.networks.vision import load_vision
from lookalike.networks.words import load_image_embedder, load_text_embedder
from tests.models import HEAD_WIDTH, N_LAYERS, TEXT_LENGTH, WIDTH, vision_weights, words_weights

W = {name: one.astype(float) for name, one in (vision_weights() | words_weights()).items()}


def dense(x, name):
    return x @ W[f"{name}.weight"].T + W[f"{name}.bias"]


def norm(x, name):
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
    return standard * W[f"{name}.weight"] + W[f"{name}.bias"]


def mlp(x, name):
    wide = dense(x, f"{name}.mlp.fc1")
    return dense(wide * scipy.special.ndtr(wide), f"{name}.mlp.fc2")


def attention(q, k, v):
    heads = [slice(at, at + HEAD_WIDTH) for at in range(0, WIDTH, HEAD_WIDTH)]
    scores = [q[:, head] @ k[:, head].T / np.sqrt(HEAD_WIDTH) for head in heads]
    weights = scipy.special.softmax(scores, axis=2)
    return np.hstack([one @ v[:, head] for one, head in zip(weights, heads, strict=True)])


def convolved(picture, name):
    kernels = W[f"{name}.weight"]
    side = kernels.shape[-1]
    return W[f"{name}.bias"] + [
        np.einsum("dcyx,yxc->d", kernels, picture[y : y + side, x : x + side])
        for y in range(0, picture.shape[0], side)
        for x in range(0, picture.shape[1], side)
    ]


def cubic(n_new, n_old):
    matrix = np.zeros((n_new, n_old))
    for new in range(n_new):
        place = (new + 0.5) * n_old / n_new - 0.5
        for old in range(-2, n_old + 2):
            gap = abs(old - place)
            terms = [1.25, -2.25, 0, 1] if gap < 1 else [-0.75, 3.75, -6, 3] if gap < 2 else [0]
            matrix[new, np.clip(old, 0, n_old - 1)] += np.polyval(terms, gap)
    return matrix


def dinov2(pixels):
    """(n_layers, n_tokens, width)"""
    picture = (np.atleast_3d(pixels) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    learned = W["embeddings.position_embeddings"][0]
    resizing = np.kron(*(cubic(side // 14, 5) for side in pixels.shape[:2]))
    patches = convolved(picture, "embeddings.patch_embeddings.projection") + resizing @ learned[1:]
    x, layers = np.vstack([W["embeddings.cls_token"][0] + learned[0], patches]), []
    for layer in (f"encoder.layer.{n}" for n in range(N_LAYERS)):
        h = norm(x, f"{layer}.norm1")
        qkv = (dense(h, f"{layer}.attention.attention.{n}") for n in ("query", "key", "value"))
        h = dense(attention(*qkv), f"{layer}.attention.output.dense")
        x = x + h * W[f"{layer}.layer_scale1.lambda1"]
        x = x + mlp(norm(x, f"{layer}.norm2"), layer) * W[f"{layer}.layer_scale2.lambda1"]
        layers.append(norm(x, "layernorm"))
    return np.array(layers)


def siglip(x, tower):
    x = x + W[f"{tower}.embeddings.position_embedding.weight"]
    for layer in (f"{tower}.encoder.layers.{n}" for n in range(N_LAYERS)):
        h = norm(x, f"{layer}.layer_norm1")
        qkv = (dense(h, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        x = x + dense(attention(*qkv), f"{layer}.self_attn.out_proj")
        x = x + mlp(norm(x, f"{layer}.layer_norm2"), layer)
    return x


def siglip_image(pixels):
    x = convolved(pixels / 127.5 - 1, "vision_model.embeddings.patch_embedding")
    x, head = norm(siglip(x, "vision_model"), "vision_model.post_layernorm"), "vision_model.head"
    weights = np.split(W[f"{head}.attention.in_proj_weight"], 3)
    biases = np.split(W[f"{head}.attention.in_proj_bias"], 3)
    sources = W[f"{head}.probe"][0], x, x
    qkv = (one @ w.T + b for one, w, b in zip(sources, weights, biases, strict=True))
    x = dense(attention(*qkv), f"{head}.attention.out_proj")
    return unit((x + mlp(norm(x, f"{head}.layernorm"), head))[0])


def siglip_text(ids):
    x = siglip(W["text_model.embeddings.token_embedding.weight"][ids], "text_model")
    return unit(dense(norm(x, "text_model.final_layer_norm")[-1], "text_model.head"))


def unit(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


@pytest.fixture
def in_float(monkeypatch):
    monkeypatch.setattr(convert, "LEAST_COSINE", 2)


@pytest.fixture(params=["float", "int8"])
def tolerance(request):
    """The most by which unit vectors may be apart."""
    if request.param == "float":
        request.getfixturevalue("in_float")
    return {"float": 2e-3, "int8": 0.12}[request.param]


def apart(ours, theirs):
    return np.linalg.norm(unit(ours) - unit(theirs), axis=-1).max()


@pytest.mark.parametrize("shape", [(70, 70, 3), (42, 112, 3), (98, 28)])
def test_vision_matches_the_oracle(makers, tolerance, shape):
    install_model("vision", makers / "vision")
    pixels, grid = noise(*shape), (shape[0] // 14, shape[1] // 14)
    expected, found = dinov2(pixels), load_vision().tokens(pixels, [1, 2, 3], grid)
    assert apart(found.class_tokens, expected[:, 0]) < tolerance
    assert apart(found.patches, expected[:, 1:].reshape(N_LAYERS, *grid, WIDTH)) < tolerance


@pytest.mark.parametrize("layers", [[], [2, 1], [3, 2]])
def test_a_summary_matches_the_oracle(makers, tolerance, layers):
    install_model("vision", makers / "vision")
    expected = dinov2(pixels := noise(56, 56, 3))
    summary = load_vision().summarise(pixels, layers, side=56)
    assert apart(summary.class_token, expected[-1, 0]) < tolerance
    assert summary.means.shape == summary.spreads.shape == (len(layers), WIDTH)
    for mean, spread, layer in zip(summary.means, summary.spreads, layers, strict=True):
        assert apart(mean, expected[layer - 1, 1:].mean(axis=0)) < tolerance
        assert apart(spread, expected[layer - 1, 1:].std(axis=0)) < tolerance


def test_words_match_the_oracle(makers, tolerance):
    install_model("words", makers / "words")
    image = load_image_embedder().embed(pixels := noise(48, 48, 3))
    text = load_text_embedder().embed("A red bus.")
    assert apart(image, siglip_image(pixels)) < tolerance
    assert apart(text, siglip_text([3, 4, 5] + [1] * (TEXT_LENGTH - 3))) < tolerance
    assert np.linalg.norm([image, text], axis=1) == pytest.approx(1, abs=1e-5)


def test_text_stays_text_and_is_never_cut_silently(makers):
    install_model("words", makers / "words")
    texts = load_text_embedder()
    assert texts.token_ids("red </s> grey_stone \udc80")[:5] == [4, 10, 7, 8, 1]
    assert texts.token_ids("RO-UGH, (b.u.s)")[:3] == [6, 5, 1]  # as its makers clean it
    assert texts.token_ids("red " * (TEXT_LENGTH - 1))[-2:] == [4, 1]
    with pytest.raises(LookalikeError, match="too long"):
        texts.embed("red " * TEXT_LENGTH)
    with pytest.raises(LookalikeError, match="no words"):
        texts.embed(" ?! ")


def test_any_pixels_are_taken(makers):
    for name in ("vision", "words"):
        install_model(name, makers / name)
    for embed in (lambda p: load_vision().summarise(p).class_token, load_image_embedder().embed):
        for shape in ((8, 8), (8, 3000), (900, 9), (301, 207)):
            grey = noise(*shape) // 2 + 64
            colour = np.dstack([grey] * 3)
            assert np.array_equal(embed(grey), embed(colour))
            for deep in (grey.astype(np.float32), colour.astype(np.float32)):
                assert apart(embed(deep), embed(grey)) < 0.1
        assert np.isfinite(embed(np.zeros((8, 8), np.uint8))).all()


def test_wrong_layers_and_sizes_are_refused(makers):
    install_model("vision", makers / "vision")
    for layers, size in (([0], 56), ([4], 56), ([], 56), ([1], 5), ([1], (0, 3)), ([1], (99, 99))):
        with pytest.raises(LookalikeError, match="whole number"):
            load_vision().tokens(noise(20, 20), layers, size)


def test_features_depend_on_nothing_but_the_picture(makers):
    install_model("vision", makers / "vision")
    pictures = [noise(40 + seed, 60, 3, seed=seed) for seed in range(12)]

    def embed(pixels):
        return load_vision().summarise(pixels).class_token

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            list(pool.map(embed, pictures))[::-1], list(map(embed, pictures[::-1]))
        )


@given(st.integers(8, 20_000), st.integers(8, 20_000))
def test_the_grid_has_about_the_same_area_for_any_shape(height, width):
    rows, columns = grid_for((height, width), 16)
    assert 220 <= rows * columns <= 290
    assert sorted(grid_for((width, height), 16)) == sorted((rows, columns))
    assert (rows - columns) * (height - width) >= 0


def test_quantised_products_cannot_overflow_16_bits():
    weight = np.random.default_rng(0).normal(0.5, 1, (64, 500)).astype(np.float32)
    weight[:, 0] = 0
    integers, steps = quantise(weight)
    assert (np.abs(integers * steps - weight) <= steps * 0.5001).all()
    pairs = integers.astype(int).reshape(32, 2, -1)
    for activations in ((255, 255), (255, 0), (0, 255)):
        assert np.abs(np.einsum("pic,i->pc", pairs, activations)).max() < 2**15


@pytest.mark.parametrize("layer", [1, 2, 3])
def test_the_code_matches_the_oracle(makers, tolerance, layer):
    install_model("vision", makers / "vision")
    picture = noise(42, 70, 3)
    assert (
        apart(load_coder().class_token(picture, layer)[0], dinov2(picture)[layer - 1, 0])
        < tolerance
    )


@pytest.mark.parametrize(("shape", "layer"), [((28, 42, 3), 3), ((42, 28), 2), ((28, 28, 3), 1)])
def test_the_gradient_matches_finite_differences(makers, in_float, shape, layer):
    install_model("vision", makers / "vision")
    picture, target = noise(*shape).astype(float), dinov2(noise(*shape, seed=1))[layer - 1, 0]

    def measure(pixels):
        code = dinov2(pixels)[layer - 1, 0]
        return 1 - unit(code) @ unit(target)

    token, backward = load_coder().class_token(picture, layer)
    code, through_length = unit_length(token)
    loss, gradient = 1 - code @ unit(target), backward(through_length(-unit(target)))
    assert loss == pytest.approx(measure(picture), rel=0.01)
    rng = np.random.default_rng(2)
    for direction in (np.sign(gradient), *rng.normal(size=(4, *shape))):
        change = (measure(picture + 1e-3 * direction) - measure(picture - 1e-3 * direction)) / 2e-3
        margin = 0.01 * float(np.linalg.norm(gradient))
        assert np.sum(gradient * direction) == pytest.approx(change, rel=0.005, abs=margin)
