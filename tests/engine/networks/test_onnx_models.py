import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto

import lookalike
from lookalike import LookalikeError, cli
from lookalike.networks.added import records
from lookalike.networks.installed import models_folder
from lookalike.networks.runtime import open_session
from tests.onnx_files import WIDTH, write_onnx

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
POOLED = {
    "map": lambda out: out.mean(axis=(1, 2)),
    "vector": np.ravel,
    "pooled": np.ravel,
    "tokens": lambda out: out.mean(axis=0),
    "class token": lambda out: out[0],
}


def own_outputs(path, collection, mean=MEAN, std=STD):
    session = open_session(path.read_bytes())
    for item in collection.items:
        pixels = np.broadcast_to(np.atleast_3d(lookalike.read_image(item.path)), (64, 64, 3))
        planes = ((pixels / 255 - mean) / std).transpose(2, 0, 1)[None].astype(np.float32)
        yield session.run(None, {"picture": planes})[0][0]


def names():
    return [one.name for one in lookalike.list_representations()]


@pytest.mark.parametrize("head", POOLED)
def test_vectors_are_onnxruntimes_own(collection, tmp_path, head):
    added = lookalike.add_model("mine", path := write_onnx(tmp_path / "m.onnx", head=head))
    expected = list(map(POOLED[head], own_outputs(path, collection)))
    np.testing.assert_allclose(collection.features("mine"), expected, rtol=1e-4)
    assert "ImageNet" in added.summary
    assert ("segment" in added.uses) == (head not in ("vector", "pooled"))


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ({"shape": (1, 64, 64, 3), "channels_last": True}, {}),
        ({"shape": (4, 3, 64, 64)}, {}),
        ({"shape": (3, 64, 64)}, {}),
        ({"shape": ("n", 3, "h", "w")}, {"size": 64}),
        ({"dtype": TensorProto.DOUBLE}, {"size": (64, 64)}),
        ({"save_as_external_data": True, "size_threshold": 200}, {}),
        ({"head": "vector"}, {"output": "energies"}),
        ({}, {"mean": list(255 * MEAN), "std": list(255 * STD)}),
    ],
)
def test_every_form_of_one_model_gives_the_same_vectors(collection, tmp_path, form, options):
    plain = write_onnx(tmp_path / "plain.onnx")
    lookalike.add_model("mine", write_onnx(tmp_path / "other.onnx", **form), **options)
    expected = list(map(POOLED["map"], own_outputs(plain, collection)))
    np.testing.assert_allclose(collection.features("mine"), expected, rtol=1e-4)


def test_bytes_and_given_levels_are_not_normalised_as_imagenets(collection, tmp_path):
    plain = write_onnx(tmp_path / "plain.onnx")
    as_bytes = lookalike.add_model("a", write_onnx(tmp_path / "a.onnx", dtype=TensorProto.UINT8))
    given = lookalike.add_model("b", plain, mean=0, std=1 / 255)
    expected = list(map(POOLED["map"], own_outputs(plain, collection, 0, 1 / 255)))
    for added in (as_bytes, given):
        np.testing.assert_allclose(collection.features(added.name), expected, rtol=1e-3)
        assert "ImageNet" not in added.summary


def test_a_grey_model_of_another_shape_serves_regions_and_heat_maps(collection, tmp_path):
    lookalike.add_model("mine", write_onnx(tmp_path / "m.onnx", shape=(1, 1, 48, 96)))
    item = collection.items[0]
    assert collection.features("mine").shape == (24, WIDTH)
    hits = collection.search(item, method="mine", top=3, region=np.tri(64, dtype=bool))
    assert {hit.item.label for hit in hits} == {item.label}
    like, unlike = (
        collection.explain(item, other, method="mine").on_hit.mean()
        for other in (hits[0], collection.items[6])
    )
    assert like > unlike


@pytest.mark.slow
def test_it_is_remembered_and_keyed_by_its_contents(collection, tmp_path):
    first = lookalike.add_model("mine", path := write_onnx(tmp_path / "m.onnx"))
    vectors = collection.features("mine")
    assert lookalike.add_model("twin", path).key == first.key
    second = lookalike.add_model("mine", write_onnx(path, seed=1))
    path.unlink()
    assert second.key != first.key
    assert not np.allclose(collection.features("mine"), vectors)
    assert np.array_equal(collection.features("twin"), vectors)
    script = f"import sys; sys.path[:0] = {sys.path!r}; import lookalike.cli as c; c.main()"
    asked = ["search", collection.folder, "moss/moss0.png", "--method", "mine", "--json"]
    found = json.loads(subprocess.check_output([sys.executable, "-c", script, *map(str, asked)]))
    assert found["hits"][0]["label"] == "moss"


def test_the_command_adds_lists_and_removes(tmp_path, capsys):
    path = str(write_onnx(tmp_path / "m.onnx", shape=("n", 3, "h", "w")))
    assert cli.main(["models", "--add", "mine", path, "--size", "48,64"]) == 0
    assert "64x48 pixels. Its feature map is averaged. ImageNet's" in capsys.readouterr().out
    assert [one.name for one in lookalike.models() if one.installed] == ["mine"]
    assert cli.main(["models", "--remove", "mine"]) == 0
    assert "mine" not in names()
    assert Path(path).exists()
    assert not list(models_folder().rglob("*.onnx"))


@pytest.mark.parametrize(
    ("form", "options", "message"),
    [
        ({"head": "nan"}, {}, "NaN"),
        ({"head": "scalar"}, {}, "not a vector"),
        ({"shape": (1, 5, 64, 64)}, {}, "not a grey or an RGB picture"),
        ({}, {"size": 32}, "only pictures of 64x64"),
        ({}, {"size": "large"}, "size"),
        ({}, {"output": "logits"}, "no output 'logits'. Choose from out"),
        ({}, {"std": 0}, "above 0"),
        ({}, {"mean": [1, 2]}, "one number or three"),
    ],
)
def test_a_faulty_model_gets_one_line_and_changes_nothing(tmp_path, form, options, message):
    kept = lookalike.add_model("mine", write_onnx(tmp_path / "good.onnx")).key
    before = sorted(models_folder().rglob("*"))
    with pytest.raises(LookalikeError, match=f"^Cannot use the model mine: .*{message}") as error:
        lookalike.add_model("mine", write_onnx(tmp_path / "bad.onnx", **form), **options)
    assert "\n" not in str(error.value)
    assert sorted(models_folder().rglob("*")) == before
    assert lookalike.list_representations()[-1].key == kept


@pytest.mark.parametrize("content", [None, b"", b"not a model at all"])
def test_what_is_no_model_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(LookalikeError, match="Cannot use the model mine"):
        lookalike.add_model("mine", tmp_path / "m.onnx")
    assert "mine" not in names()


@pytest.mark.parametrize("name", ["learned", "best", "dct", "vision", "", "a\nb"])
def test_a_name_that_is_taken_or_none_is_refused(tmp_path, name):
    with pytest.raises(LookalikeError, match="name"):
        lookalike.add_model(name, write_onnx(tmp_path / "m.onnx"))
    assert not models_folder().exists()


def test_stop_does_not_wait_for_a_model_that_is_being_tried_and_keeps_nothing(
    tmp_path, monkeypatch
):
    progress, release = lookalike.Progress(), threading.Event()
    monkeypatch.setattr(records, "_tried", lambda *_: (progress.cancel(), release.wait(60)))
    with pytest.raises(lookalike.Cancelled):
        lookalike.add_model("mine", write_onnx(tmp_path / "mine.onnx"), progress=progress)
    release.set()
    assert not list(models_folder().glob("*/*"))
