"""An encoder as an ONNX graph, for any number of tokens, and back again.

Its inputs are `offsets` (1, n_tokens, width); for images, `patches` (1, n_tokens, n_samples),
whose projections are added to those; and `kept`, the tokens that the last layer works out.
Its outputs are `layer1`, `layer2` and so on, before the final normalisation.
"""

from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from lookalike.images.pixels import Array
from lookalike.networks.transformer import EPSILON, Block, Encoder, Linear, Norm

_CONTRIB = "com.microsoft"
_OPSETS, _IR_VERSION = {"": 18, _CONTRIB: 1}, 9
_BY_HEAD = (0, 2, 1, 3)  # it swaps the axes of tokens and heads


class _Builder:
    def __init__(self, n_heads: int, integer: bool, fused: bool) -> None:
        self.n_heads, self.integer, self.fused, self._numbers = n_heads, integer, fused, count()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, name: str, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"value{next(self._numbers)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def norm(self, rows: str, name: str, norm: Norm) -> str:
        gain = self.constant(f"{name}.weight", norm.gain)
        bias = self.constant(f"{name}.bias", norm.bias)
        return self.node("LayerNormalization", rows, gain, bias, epsilon=EPSILON)

    def linear(self, rows: str, name: str, linear: Linear) -> str:
        bias = self.constant(f"{name}.bias", linear.bias)
        if not self.integer:
            weight = self.constant(f"{name}.weight", linear.weight)
            return self.node("Add", self.node("MatMul", rows, weight), bias)
        integers, steps = quantise(linear.weight)
        factors = self.constant(f"{name}.weight", integers), self.constant(f"{name}.steps", steps)
        return self.node("DynamicQuantizeMatMul", rows, *factors, "", bias, domain=_CONTRIB)

    def attention(self, name: str, qkv: list[str], width: int) -> str:
        if self.fused:
            return self.node("MultiHeadAttention", *qkv, domain=_CONTRIB, num_heads=self.n_heads)
        apart = self.constant(f"{name}.apart", np.array([0, 0, self.n_heads, -1], np.int64))
        joined = self.constant(f"{name}.joined", np.array([0, 0, -1], np.int64))
        scale = self.constant(f"{name}.scale", np.array([self.n_heads / width], np.float32) ** 0.5)
        queries, keys, values = (
            self.node("Transpose", self.node("Reshape", rows, apart), perm=order)
            for rows, order in zip(qkv, [_BY_HEAD, (0, 2, 3, 1), _BY_HEAD], strict=True)
        )
        weights = self.node("Softmax", self.node("MatMul", self.node("Mul", queries, scale), keys))
        attended = self.node("Transpose", self.node("MatMul", weights, values), perm=_BY_HEAD)
        return self.node("Reshape", attended, joined)

    def block(self, tokens: str, name: str, block: Block, is_last: bool) -> str:
        normal = self.norm(tokens, f"{name}.attention_norm", block.attention_norm)
        qkv = self.linear(normal, f"{name}.qkv", block.qkv)
        queries, keys, values = parts = [f"{name}.{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [qkv], parts, axis=2, num_outputs=3))
        if is_last:
            tokens = self.node("Gather", tokens, "kept", axis=1)
            queries = self.node("Gather", queries, "kept", axis=1)
        attended = self.attention(name, [queries, keys, values], len(block.merge.bias))
        tokens = self.node("Add", tokens, self.linear(attended, f"{name}.merge", block.merge))
        normal = self.norm(tokens, f"{name}.mlp_norm", block.mlp_norm)
        wide = self.linear(normal, f"{name}.widen", block.widen)
        wide = self.node("FastGelu", wide, domain=_CONTRIB)
        narrow = self.linear(wide, f"{name}.narrow", block.narrow)
        return self.node("Add", tokens, narrow, output=name)


def _rows(name: str, width: int, length: str = "n_tokens") -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, length, width])


def to_graph(encoder: Encoder, *, integer: bool, fused: bool = True) -> bytes:
    """Serialise an encoder.

    With `integer`, its blocks' weights are stored and used in 8 bits. If it is `fused`, attention
    is one node, which is quicker on the processor and which `from_graph` needs.
    """
    builder, width = _Builder(encoder.n_heads, integer, fused), len(encoder.blocks[0].merge.bias)
    kept = helper.make_tensor_value_info("kept", TensorProto.INT64, ["n_kept"])
    inputs, outputs, tokens = [_rows("offsets", width), kept], [], "offsets"
    if encoder.projection is not None:
        inputs.append(_rows("patches", len(encoder.projection)))
        projection = builder.constant("projection", encoder.projection)
        tokens = builder.node("Add", builder.node("MatMul", "patches", projection), tokens)
    for number, block in enumerate(encoder.blocks, 1):
        is_last = number == len(encoder.blocks)
        tokens = builder.block(tokens, f"layer{number}", block, is_last)
        outputs.append(_rows(tokens, width, "n_kept" if is_last else "n_tokens"))
    graph = helper.make_graph(builder.nodes, "encoder", inputs, outputs, builder.constants)
    opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    return bytes(model.SerializeToString())


def first_layers(content: bytes, count: int) -> bytes:
    """Cut a graph short. onnxruntime runs every layer, whichever outputs are asked for."""
    graph = (model := onnx.load_model_from_string(content)).graph
    del graph.output[count:]
    del graph.node[[node.output[0] for node in graph.node].index(graph.output[-1].name) + 1 :]
    used = {name for node in graph.node for name in node.input}
    del graph.initializer[sum(one.name in used for one in graph.initializer) :]
    return bytes(model.SerializeToString())


def from_graph(content: bytes) -> Encoder:
    """The encoder that a graph holds, with its weights as float32."""
    graph = onnx.load_model_from_string(content).graph
    constants = {one.name: numpy_helper.to_array(one) for one in graph.initializer}

    def layer(name: str) -> tuple[Array, Array]:
        weight = constants[f"{name}.weight"] * constants.get(f"{name}.steps", 1)
        return weight, constants[f"{name}.bias"]

    blocks = [
        Block(
            Norm(*layer(f"{output.name}.attention_norm")),
            Linear(*layer(f"{output.name}.qkv")),
            Linear(*layer(f"{output.name}.merge")),
            Norm(*layer(f"{output.name}.mlp_norm")),
            Linear(*layer(f"{output.name}.widen")),
            Linear(*layer(f"{output.name}.narrow")),
        )
        for output in graph.output
    ]
    attention = next(node for node in graph.node if node.op_type == "MultiHeadAttention")
    n_heads = helper.get_node_attr_value(attention, "num_heads")
    return Encoder(blocks, n_heads, constants.get("projection"))


def quantise(weight: Array) -> tuple[Array, Array]:
    """Round an (n_inputs, n_outputs) matrix to int8, with a step for each column. n_inputs is even.

    Without VNNI, x86 adds each two neighbouring products in 16 bits, which overflows unless the
    two weights add up to at most 128. Bounding that sum costs less than giving up a whole bit.
    """
    pairs = weight[0::2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    steps = (np.where(largest > 0, largest, 1) / 127).astype(np.float32)
    return np.rint(weight / steps).astype(np.int8), steps
