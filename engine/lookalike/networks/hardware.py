"""Telling a user whether the networks run on a GPU, and if not, why."""

import numpy as np

from lookalike.networks import gpu, installed
from lookalike.networks.runtime import gpu_provider
from lookalike.networks.vision import SIDE, load_vision


def hardware_report() -> str:
    """Say where the networks run. If there is a GPU, the vision model tries it first."""
    if gpu.is_turned_off():
        return 'Networks run on the processor, since LOOKALIKE_GPU is "never".'
    if (provider := gpu_provider()) is None:
        opening = (
            "onnxruntime offers no GPU through WebGPU, which the gpu extra adds, "
            "so its networks run on the processor."
        )
        return " ".join([opening, *gpu.verdicts.values()])
    if not installed.problem("vision"):
        load_vision().summarise(np.random.default_rng(0).integers(0, 256, (SIDE, SIDE), np.uint8))
    untried = f"Each network will try onnxruntime's {provider} provider when it is first used."
    return " ".join(gpu.verdicts.values()) or untried
