"""How far GELU's tanh form moves the vision network's outputs, beside what 8-bit products do."""

import numpy as np
import onnx

from benchmarks.common import parser
from benchmarks.networks import spaced
from lookalike import read_image
from lookalike.networks import graph, installed, vision
from lookalike.networks.runtime import OnnxEncoder

SETS = {"corel-1k": "*/*.jpg", "coil-100": "*/*", "brodatz": "*.gif"}


def with_exact_gelu(content):
    model = onnx.load_model_from_string(content)
    for node in model.graph.node:
        node.op_type = node.op_type.replace("FastGelu", "Gelu")
    return model.SerializeToString()


def blocks(network, picture):
    """The three parts of `learned`'s vector, each of unit length."""
    pooled = network.summarise(picture, [6, 9])
    parts = np.array([pooled.class_token, pooled.means[1], pooled.spreads[0]], float)
    return parts / np.linalg.norm(parts, axis=1, keepdims=True)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--images", type=int, default=20, help="of each set")
    options = arguments.parse_args()
    usual = vision.load_vision()
    encoder = graph.from_graph(installed.read_file("vision", "images.onnx"))
    in_floats = graph.to_graph(encoder, integer=False)
    tanh, exact = (
        vision.Vision(OnnxEncoder(content, usual.network.arrays))
        for content in (in_floats, with_exact_gelu(in_floats))
    )
    paths = [
        p
        for name, glob in SETS.items()
        for p in spaced((options.data / name).glob(glob), options.images)
    ]
    pictures = list(map(read_image, paths))
    truth = np.array([blocks(exact, picture) for picture in pictures])
    for title, network in (("the tanh form", tanh), ("that and 8-bit products", usual)):
        cosines = np.vecdot(truth, [blocks(network, picture) for picture in pictures])
        print(f"{title}: mean cosine {cosines.mean(axis=0).round(6)}, least {cosines.min():.6f}")


if __name__ == "__main__":
    main()
