"""Small ONNX files with random weights, in the forms that exporters write."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

PATCH, WIDTH = 8, 12


def write_onnx(
    path,
    *,
    head="map",
    shape=("batch", 3, 64, 64),
    channels_last=False,
    dtype=TensorProto.FLOAT,
    seed=0,
    **saving,
):
    """A convolution of whole patches, squared. `head` says what is made of that feature map."""
    rng, channels = np.random.default_rng(seed), shape[-1 if channels_last else -3]
    constants = {
        "filters": rng.normal(size=(WIDTH, channels, PATCH, PATCH)).astype(np.float32) / 16,
        "flat": np.array([0, WIDTH, -1]),
        "first": np.array([0]),
    }
    node = helper.make_node
    nodes = [node("Cast", ["picture"], ["floats"], to=TensorProto.FLOAT)]
    if len(shape) == 3:
        nodes.append(node("Unsqueeze", ["floats", "first"], ["batch"]))
    order = [0, 3, 1, 2] if channels_last else [0, 1, 2, 3]
    nodes += [
        node("Transpose", [nodes[-1].output[0]], ["planes"], perm=order),
        node("Conv", ["planes", "filters"], ["responses"], strides=[PATCH, PATCH]),
        node("Mul", ["responses", "responses"], ["energies"]),
        node("Reshape", ["energies", "flat"], ["columns"]),
        node("Transpose", ["columns"], ["patches"], perm=[0, 2, 1]),
    ]
    nodes += {
        "map": [node("Transpose", ["energies"], ["out"], perm=np.argsort(order).tolist())],
        "vector": [node("ReduceMax", ["energies"], ["out"], axes=[2, 3], keepdims=0)],
        "pooled": [node("GlobalMaxPool", ["energies"], ["out"])],
        "tokens": [node("Identity", ["patches"], ["out"])],
        "class token": [
            node("ReduceMax", ["patches"], ["class"], axes=[1]),
            node("Concat", ["class", "patches"], ["out"], axis=1),
        ],
        "nan": [node("Log", ["responses"], ["out"])],
        "scalar": [node("ReduceMax", ["energies"], ["out"], keepdims=0)],
    }[head]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("picture", dtype, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, path, **saving)
    return path
