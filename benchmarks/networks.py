"""Both networks against `transformers` on PyTorch: cosine, speed, and the precision of words.

Name an environment that has `transformers`, with torch, pillow, sentencepiece and protobuf. Each
side has one thread, takes one image at a time, and starts from the same resized picture. They take
turns, and are timed by processor time.
"""

import pickle
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import parser
from lookalike import read_image
from lookalike.images.pixels import to_bytes
from lookalike.networks import runtime, vision, words
from lookalike.networks.catalogue import MODELS
from lookalike.networks.install import install_model

N_FIRST, N_VISION_IMAGES = 10, 50


@contextmanager
def reference(python, name):
    """Gives a function from a picture or a text to the seconds taken and the vector."""
    script, model = Path(__file__).with_name("networks_reference.py"), MODELS[name]
    command = [python, "-I", script, model.repository, model.revision]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(one):
            pickle.dump(one, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield ask


def spaced(paths, count):
    paths = sorted(paths)
    return [paths[place] for place in np.linspace(0, len(paths) - 1, count).round().astype(int)]


def square(pixels):
    image = Image.fromarray(to_bytes(pixels)).convert("RGB")
    return np.array(image.resize((224, 224), Image.Resampling.BICUBIC))


def compare(title, embed, theirs, inputs):
    """Print how alike and how quick the two are. Returns (2, n_inputs, width) unit vectors."""

    def ours(one):
        start, vector = time.thread_time(), embed(one)
        return time.thread_time() - start, vector

    turns = [(ours(one), theirs(one)) for one in [inputs[0], *inputs]][1:]  # the first warms up
    quick, slow = 1000 * np.median([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    vectors = np.stack([[vector for _, vector in turn] for turn in turns], axis=1)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    cosines = np.vecdot(*vectors)
    print(
        f"{title}, {len(inputs)}: cosine {cosines.mean():.4f} (least {cosines.min():.4f}); "
        f"{quick:.0f} ms against {slow:.0f} ms, {slow / quick:.2f} times as quick",
        flush=True,
    )
    return vectors


def report_vision(data, theirs, _):
    def embed(picture):
        return vision.load_vision().summarise(picture, [6, 9]).class_token

    for name, pattern, part in (
        ("corel-1k", "*/*.jpg", np.s_[:]),
        ("coil-100", "*/*", np.s_[:]),
        ("brodatz", "*.gif", np.s_[:213, :213]),
    ):
        paths = spaced((data / name).glob(pattern), N_VISION_IMAGES)
        compare(f"vision, {name}", embed, theirs, [square(read_image(p)[part]) for p in paths])


def report_words(data, theirs, count):
    paths = spaced((data / "corel-1k").glob("*/*.jpg"), count)
    labels = np.array([path.parent.name for path in paths])
    concepts, pictures = np.unique(labels), [square(read_image(path)) for path in paths]
    images = compare("words, images", words.load_image_embedder().embed, theirs, pictures)
    for phrase in ("a photo of {}", "{}"):
        typed = [phrase.format(concept) for concept in concepts]
        texts = compare(f"words, {phrase!r}", words.load_text_embedder().embed, theirs, typed)
        right = labels[np.argsort(-texts @ images.mT)] == concepts[:, None]
        for first in sorted({N_FIRST, count // len(concepts)}):
            ours, exact = right[..., :first].mean(axis=(1, 2))
            print(f"  precision of the first {first}: {ours:.1%} (the float model's {exact:.1%})")


REPORTS = {"vision": report_vision, "words": report_words}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("python", help="the interpreter that has transformers")
    arguments.add_argument("--only", action="append", choices=REPORTS, help="the default is all")
    arguments.add_argument("--images", type=int, default=1000, help="of Corel's, for words")
    options = arguments.parse_args()
    runtime.N_THREADS = 1
    for name in options.only or REPORTS:
        install_model(name)
        with reference(options.python, name) as theirs:
            REPORTS[name](options.data, theirs, options.images)


if __name__ == "__main__":
    main()
