"""These need the torch extra, and two download a model. CI has a step for them."""

import json
import os

import numpy as np
import pytest
import skimage.data
from PIL import Image

import lookalike
from lookalike import LookalikeError
from lookalike.networks import gpu
from tests.pictures import texture

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
downloads = pytest.mark.skipif(
    not os.environ.get("LOOKALIKE_DOWNLOADS"), reason="LOOKALIKE_DOWNLOADS is not set"
)


def cosine(one, other):
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def small_module(channels=3):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(channels, 16, 5, 2), torch.nn.Tanh(), torch.nn.Conv2d(16, 24, 3, 2)
    return torch.nn.Sequential(*layers, torch.nn.Dropout(), torch.nn.ReLU(inplace=True))


def test_a_module_gives_its_own_vectors_and_is_left_as_it_was(collection):
    added = lookalike.add_model("mine", module := small_module(), size=64, mean=0.5, std=0.25)
    assert module.training
    assert all(one.requires_grad for one in module.parameters())
    pixels = torch.from_numpy(lookalike.read_image(collection.items[-1].path)).permute(2, 0, 1)
    expected = module.eval()((pixels[None] / 255 - 0.5) / 0.25).mean((0, 2, 3)).detach()
    np.testing.assert_allclose(collection.features("mine")[-1], expected, atol=1e-5)
    assert added.uses == {"search", "tune", "recognise", "organise", "segment", "sample"}
    assert "mine" not in [one.name for one in lookalike.models()]


def test_a_modules_key_follows_its_weights_and_its_output():
    keys = [lookalike.add_model("mine", small_module(), size=32).key for _ in range(2)]
    torch.nn.init.zeros_((changed := small_module())[0].bias)
    keys.append(lookalike.add_model("mine", changed, size=32).key)
    keys.append((inner := lookalike.add_model("mine", changed, size=32, output="2")).key)
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3
    assert inner.encode(texture("moss", 0)).min() < 0  # it is taken before the ReLU


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("shape", [(32, 32), (32, 32, 3)])
def test_the_gradient_matches_finite_differences(channels, shape):
    code = lookalike.add_model("mine", small_module(channels)[:3], size=32).network.gradient.code
    rng = np.random.default_rng(0)
    picture, direction, weights = (
        rng.uniform(0, 255, shape),
        rng.normal(size=shape),
        rng.normal(size=24),
    )
    change = (code(picture + direction, None)[0] - code(picture - direction, None)[0]) @ weights / 2
    assert np.sum(code(picture, None)[1](weights) * direction) == pytest.approx(change, 0.02, 1e-6)


def test_a_module_that_fails_gets_one_line():
    with pytest.raises(LookalikeError, match=r"^Cannot use the model mine: RuntimeError: [^\n]*$"):
        lookalike.add_model("mine", torch.nn.Linear(7, 3))


def test_a_folder_without_safetensors_is_refused_unread(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet18"}))
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(LookalikeError, match=r"has no model\.safetensors"):
        lookalike.add_model("mine", tmp_path)


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    from safetensors.numpy import save_file

    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    save_file({"weight": np.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(LookalikeError, match="Cannot use the model mine"):
        lookalike.add_model("mine", tmp_path)
    assert not (tmp_path / "ran").exists()


@downloads
def test_a_timm_model_has_its_own_preprocessing_and_can_be_sampled():
    added = lookalike.add_model("resnet", "timm/resnet18.a1_in1k")
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    expected = model(prepare(Image.fromarray(cat := skimage.data.chelsea()))[None])[0].detach()
    np.testing.assert_allclose(added.encode(cat)[0], expected, atol=1e-4)
    assert "ImageNet" not in added.summary
    drawn = lookalike.sample(cat, representation="resnet", steps=8)
    assert drawn.distance < drawn.start_distance / 2


@downloads
def test_a_transformers_model_has_its_own_preprocessing():
    from transformers import AutoImageProcessor, AutoModel

    added = lookalike.add_model("dino", name := "facebook/dinov2-small")
    given = AutoImageProcessor.from_pretrained(name)(
        cat := skimage.data.chelsea(), return_tensors="pt"
    )
    expected = AutoModel.from_pretrained(name)(**given).pooler_output[0].detach().numpy()
    assert cosine(added.encode(cat)[0], expected) > 0.9995
    assert added.local_features(cat).shape == (384, 32, 32)


def test_portilla_and_simoncellis_statistics_search_and_are_sampled(collection):
    plenoptic = pytest.importorskip("plenoptic")
    model = plenoptic.models.PortillaSimoncelli((64, 64), n_scales=2, spatial_corr_width=5)
    lookalike.add_model("portilla", model, size=64, mean=0, std=1)
    item = collection.items[0]
    pixels = torch.from_numpy(lookalike.read_image(item.path) / 255).expand(1, 3, 64, 64)
    assert cosine(collection.features("portilla")[0], model(pixels).ravel().numpy()) > 0.9999
    assert lookalike.evaluate(collection, methods=["portilla"])["portilla"].top1 == 1
    drawn = lookalike.sample(item, representation="portilla", steps=20)
    assert drawn.distance < drawn.start_distance / 3


def test_an_accelerator_is_used_if_it_agrees_and_left_if_it_fails(monkeypatch):
    """PyTorch's lazy device computes on the processor, but tensors must be moved to it and back."""
    pytest.importorskip("torch._lazy.ts_backend").init()
    picture, vectors = texture("moss", 0), []
    monkeypatch.setattr(gpu, "verdicts", {})
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    for device, choice, place in (
        ("lazy", "never", ""),
        ("lazy", "always", "on the GPU"),
        ("meta", "always", "on the processor"),
    ):
        monkeypatch.setenv("LOOKALIKE_GPU", choice)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda name=device: name)
        added = lookalike.add_model("mine", small_module(), size=32, output="2")
        vectors.append(added.encode(picture))
        assert place in gpu.verdicts.pop("Your PyTorch model") if place else not gpu.verdicts
    np.testing.assert_allclose(vectors[1:], [vectors[0]] * 2, atol=1e-5)
