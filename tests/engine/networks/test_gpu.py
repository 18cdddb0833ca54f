"""The choice of a GPU, with made-up ones; and the real provider, wherever onnxruntime has one."""

import numpy as np
import pytest

import lookalike
from lookalike.networks import gpu, hardware_report, runtime
from lookalike.networks.gpu import Offer, with_gpu
from lookalike.networks.vision import load_vision
from lookalike.networks.words import load_image_embedder, load_text_embedder
from tests.onnx_files import write_onnx
from tests.pictures import texture

ONES = np.ones(4)


def on_processor(values):
    if len(values) == 0:
        raise ValueError("no values")
    return [2 * values]


@pytest.fixture(autouse=True)
def _no_verdicts(monkeypatch):
    monkeypatch.setattr(gpu, "verdicts", {})
    monkeypatch.delenv("LOOKALIKE_GPU", raising=False)


def chosen(on_gpu, monkeypatch, slowness=0.5, exact=None):
    monkeypatch.setattr(gpu, "_seconds", lambda run, _: 1 if run is on_processor else slowness)
    return with_gpu("It", on_processor, Offer("the card", lambda: on_gpu), exact)


@pytest.mark.parametrize(
    ("on_gpu", "slowness", "reason"),
    [
        (lambda x: [2.2 * x], 0.5, "was 10.0% off the processor's result"),
        (lambda x: [np.nan * x], 0.5, "gave NaN or infinity"),
        (lambda x: [1 / 0], 0.5, "failed: division by zero"),
        (lambda x: [2.001 * x], 3, "took 3.0 times as long"),
    ],
)
def test_an_unfit_gpu_is_refused_once_with_the_reason(
    on_gpu, slowness, reason, monkeypatch, caplog
):
    run = chosen(on_gpu, monkeypatch, slowness)
    assert [run(ONES)[0][0] for _ in range(2)] == [2, 2]
    assert caplog.messages == [f"It runs on the processor, since the card {reason}."]


def test_a_slow_gpu_can_be_insisted_on_but_not_a_wrong_one(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_GPU", "always")
    assert chosen(lambda x: [2.001 * x], monkeypatch, 3)(ONES)[0][0] == 2.001
    assert chosen(lambda x: [3 * x], monkeypatch, 3)(ONES)[0][0] == 2
    assert chosen(lambda x: [3 * x], monkeypatch, 3, lambda: lambda x: [3 * x])(ONES)[0][0] == 3


def test_a_gpu_is_left_when_it_fails_but_not_for_a_bad_input(monkeypatch):
    run = chosen(lambda x: [2.001 * x * ONES], monkeypatch)
    for _ in ("before the choice", "after it"):
        with pytest.raises(ValueError, match="no values"):
            run(ONES[:0])
        assert run(ONES)[0][0] == 2.001
    assert gpu.verdicts == {"It": "It runs on the GPU, by the card."}
    assert [run(values)[0][0] for values in (ONES[:3], ONES)] == [2, 2]
    assert "since the card failed" in gpu.verdicts["It"]


def test_a_gpu_is_checked_again_at_each_size(monkeypatch):
    run = chosen(lambda x: [(2.001 if len(x) < 4 else 3) * x], monkeypatch)
    assert [run(ONES[:size])[0][0] for size in (2, 3, 4, 2)] == [2.001, 2.001, 2, 2]


def test_a_provider_that_leaves_the_machine_is_no_gpu_and_the_report_says_why(monkeypatch):
    offered = ["AzureExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime._onnxruntime(), "get_available_providers", lambda: offered)
    assert "offers no GPU" in hardware_report()
    offered.append("WebGpuExecutionProvider")
    assert "will try onnxruntime's WebGpu" in hardware_report()
    monkeypatch.setenv("LOOKALIKE_GPU", "never")
    assert runtime.gpu_provider() is None
    assert "LOOKALIKE_GPU" in hardware_report()


def test_the_graph_for_a_gpu_passes_its_check_on_the_processor(makers, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_GPU", "always")
    monkeypatch.setattr(runtime, "_GPU", "CPU")
    lookalike.install_model("vision", makers / "vision")
    assert hardware_report().startswith("The vision model runs on the GPU")


@pytest.fixture
def insisting(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_GPU", "always")
    if runtime.gpu_provider() is None:
        pytest.skip("onnxruntime offers no GPU")


def test_both_built_in_models_pass_their_check_on_a_real_provider(insisting, makers):
    for name in ("vision", "words"):
        lookalike.install_model(name, makers / name)
    picture = texture("moss", 0)
    for n_layers in (None, 2):
        assert load_vision(n_layers).tokens(picture, [1, 2], (8, 8)).patches.shape[:3] == (2, 8, 8)
        assert "on the GPU" in gpu.verdicts.pop("The vision model")
    for embed in (
        lambda: load_image_embedder().embed(picture),
        lambda: load_text_embedder().embed("moss"),
    ):
        assert np.linalg.norm(embed()) == pytest.approx(1, abs=1e-4)
        assert "on the GPU" in gpu.verdicts.pop("The words model")


def test_an_added_model_passes_its_check_on_a_real_provider(insisting, tmp_path):
    lookalike.add_model("mine", write_onnx(tmp_path / "mine.onnx"))
    assert "on the GPU" in gpu.verdicts["Your ONNX model"]
