"""Users' own models, as ONNX files or in PyTorch, made into `Network` values and remembered."""
