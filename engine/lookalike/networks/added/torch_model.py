"""A PyTorch module, or a timm or transformers model from Hugging Face. It needs the torch extra.

Only safetensors are read, and no code that came with a model is run.
"""

import copy
import hashlib
import inspect
import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.networks.added.pooling import Pooling
from lookalike.networks.added.preprocessing import DEFAULT_SIDE, Preprocessing
from lookalike.networks.gpu import Offer, Run, is_turned_off, with_gpu
from lookalike.networks.network import Backward

_loading = threading.Lock()


def torch_problem() -> str | None:
    """Say how to get PyTorch and its two libraries of models, unless they are installed."""
    if all(map(find_spec, ("torch", "timm", "transformers"))):
        return None
    return 'it needs PyTorch. In Lookalike\'s folder, run `pip install ".[torch]"`'


class ModuleRunner:
    """Runs a copy of a module, so that the user's own is neither changed nor heeded later."""

    def __init__(self, module: Any, output: str | int | None = None) -> None:
        """`output` is a submodule's name, or a key or a number among what the module returns."""
        self._module = copy.deepcopy(module).to("cpu").eval().requires_grad_(False)
        self._output, self._caught = output, (caught := threading.local())

        def catch(_module: Any, _input: Any, output: Any) -> None:
            # A later layer may change its input in place.
            caught.output = output.clone() if hasattr(output, "clone") else output

        if output in (submodules := dict(self._module.named_modules())):
            submodules[output].register_forward_hook(catch)
        self._run = with_gpu("Your PyTorch model", self._runner("cpu"), self._gpu_offer())

    def _gpu_offer(self) -> Offer | None:
        import torch

        if is_turned_off() or not torch.accelerator.is_available():
            return None
        device = torch.accelerator.current_accelerator()
        return Offer(f"PyTorch's {device} device", lambda: self._runner(device))

    def _runner(self, device: Any) -> Run:
        import torch

        module = self._module if device == "cpu" else copy.deepcopy(self._module).to(device)

        def run(planes: Array) -> list[Array]:
            with torch.no_grad():
                return [self._forward(module, torch.from_numpy(planes).to(device)).cpu().numpy()]

        return run

    @property
    def channels(self) -> int:
        """Say whether it takes grey or RGB, going by its first convolution."""
        first = next((one for one in self._module.modules() if hasattr(one, "in_channels")), None)
        return 1 if first is not None and first.in_channels == 1 else 3

    def digest(self) -> str:
        """Name the module by its structure, its code and its weights."""
        import torch

        digest = hashlib.sha256(repr(self._module).encode())
        for part in self._module.modules():
            plain = {
                k: v for k, v in vars(part).items() if isinstance(v, int | float | str | tuple)
            }
            digest.update(repr(plain).encode())
            if code := getattr(inspect.unwrap(type(part).forward), "__code__", None):
                constants = [one for one in code.co_consts if not inspect.iscode(one)]
                digest.update(code.co_code + repr((code.co_names, constants)).encode())
        for tensor in (*self._module.parameters(), *self._module.buffers()):
            digest.update(tensor.detach().contiguous().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    def _forward(self, module: Any, planes: Any) -> Any:
        import torch

        floats = (one.dtype for one in module.parameters() if one.is_floating_point())
        self._caught.output = None
        output = module(planes[None].to(next(floats, torch.float32)))
        if self._caught.output is not None:
            output = self._caught.output
        elif self._output is not None:
            output = _chosen(output, self._output)
        while not isinstance(output, torch.Tensor):
            output = _chosen(output, 0)
        return (output[0] if output.ndim > 1 and len(output) == 1 else output).float()

    def run(self, planes: Array) -> Array:
        return self._run(planes)[0]

    def pooled_with_gradient(self, planes: Array, pooling: Pooling) -> tuple[Array, Backward]:
        import torch

        with torch.enable_grad():
            leaf = torch.from_numpy(planes).requires_grad_()
            vector = pooling.vector(self._forward(self._module, leaf), planes.shape[1:])

        def backward(at_vector: Array) -> Array:
            at_output = torch.from_numpy(np.array(at_vector, np.float32))
            return np.asarray(torch.autograd.grad(vector, leaf, at_output, retain_graph=True)[0])

        return np.asarray(vector.detach()), backward


def _chosen(outputs: Any, which: str | int) -> Any:
    if isinstance(outputs, Mapping) and which in outputs:
        return outputs[which]
    parts = list(outputs.values()) if isinstance(outputs, Mapping) else outputs
    if isinstance(parts, list | tuple) and str(which).isdigit() and int(which) < len(parts):
        return parts[int(which)]
    raise LookalikeError(f"it has no submodule and returns no tensor that is called {which!r}")


def _is_timm(folder: Path) -> bool:
    return "architecture" in json.loads((folder / "config.json").read_bytes())


def _loaded(folder: Path, output: str | int | None) -> tuple[ModuleRunner, Preprocessing]:
    with _loading:  # or each thread would load a copy of its own
        return _load(folder, output)


@lru_cache(maxsize=2)
def _load(folder: Path, output: str | int | None) -> tuple[ModuleRunner, Preprocessing]:
    module, preprocessing = (_load_timm if _is_timm(folder) else _load_transformers)(folder)
    return ModuleRunner(module, output), preprocessing


def _load_timm(folder: Path) -> tuple[Any, Preprocessing]:
    import timm

    model = timm.create_model(f"local-dir:{folder}", pretrained=True)
    model.forward = model.forward_features  # the map or the tokens, before the classifier
    config = timm.data.resolve_model_data_config(model)
    channels, *shape = config["input_size"]
    is_cropped = config["crop_mode"] != "squash"
    return model, Preprocessing(
        shape=shape,
        channels=channels,
        mean=config["mean"],
        std=config["std"],
        shorter_side=int(min(shape) / config["crop_pct"]) if is_cropped else None,
        resample=Image.Resampling[config["interpolation"].upper()],
    )


def _load_transformers(folder: Path) -> tuple[Any, Preprocessing]:
    from transformers import AutoImageProcessor, AutoModel

    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    model = AutoModel.from_pretrained(folder, use_safetensors=True, dtype="float32", **safely)
    config = AutoImageProcessor.from_pretrained(folder, **safely).to_dict()
    size, shorter_side = config.get("size") or {}, None
    shape = size.get("height") or DEFAULT_SIDE, size.get("width") or DEFAULT_SIDE
    if edge := size.get("shortest_edge"):
        shape, shorter_side = (edge, edge), int(edge / (config.get("crop_pct") or 1))
    if config.get("do_center_crop") and (crop := config.get("crop_size")):
        shape, shorter_side = (crop["height"], crop["width"]), shorter_side or min(shape)
    normalises = config.get("do_normalize", True)
    return getattr(model, "vision_model", model), Preprocessing(
        shape=shape,
        mean=config["image_mean"] if normalises else [0],
        std=config["image_std"] if normalises else [1],
        shorter_side=shorter_side,
        resample=int(config.get("resample", Image.Resampling.BICUBIC)),
    )


@dataclass(frozen=True)
class PretrainedRunner:
    """It loads the timm or transformers model in a folder when it is first needed."""

    folder: Path
    output: str | int | None

    def preprocessing(self) -> Preprocessing:
        return _loaded(self.folder, self.output)[1]

    def run(self, planes: Array) -> Array:
        return _loaded(self.folder, self.output)[0].run(planes)

    def pooled_with_gradient(self, planes: Array, pooling: Pooling) -> tuple[Array, Backward]:
        return _loaded(self.folder, self.output)[0].pooled_with_gradient(planes, pooling)
