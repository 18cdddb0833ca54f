"""Pretrained networks: installing them, and running them on the CPU. Arrays in, arrays out.

onnxruntime, onnx, huggingface_hub and tokenizers are imported only when they are first needed.
"""
