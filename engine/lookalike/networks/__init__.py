"""Pretrained networks: installing them, and running them. Arrays in, arrays out.

onnxruntime, onnx, huggingface_hub and tokenizers are imported only when they are first needed.
"""

from lookalike.networks.catalogue import MODELS as MODELS
from lookalike.networks.catalogue import Model as Model
from lookalike.networks.hardware import hardware_report as hardware_report
from lookalike.networks.install import install_model as install_model
from lookalike.networks.install import models as models
from lookalike.networks.install import remove_model as remove_model
from lookalike.networks.installed import MissingModelError as MissingModelError
from lookalike.networks.installed import Status as Status
from lookalike.networks.installed import is_installed as is_installed
from lookalike.networks.installed import problem as problem
