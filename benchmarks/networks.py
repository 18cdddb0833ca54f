"""Both networks against `transformers` on PyTorch, which must be installed for this alone.

Each side has one thread, takes one image at a time, and starts from the same resized picture.
The two take turns, and are timed by their thread's processor time.
"""

import time

import numpy as np
import torch
import transformers
from PIL import Image

from benchmarks.common import parser
from lookalike import read_image
from lookalike.networks import vision, words
from lookalike.networks.catalogue import MODELS
from lookalike.networks.install import install

N_FIRST = 10


def reference(name, loader=transformers.AutoModel, **options):
    model = MODELS[name]
    return loader.from_pretrained(model.repository, revision=model.revision, **options)


def spaced(paths, count):
    paths = sorted(paths)
    return [paths[place] for place in np.linspace(0, len(paths) - 1, count).round().astype(int)]


def square(pixels):
    return np.array(Image.fromarray(pixels).convert("RGB").resize((224, 224), Image.BICUBIC))


def tensor(picture, mean, spread):
    scaled = (picture / 255 - np.array(mean)) / np.array(spread)
    return torch.from_numpy(scaled.astype(np.float32).transpose(2, 0, 1)[None].copy())


def compare(title, ours, theirs, inputs):
    """Print how alike and how quick the two are, and return both's unit vectors."""
    seconds, vectors = np.zeros((2, len(inputs))), ([], [])
    for side in (ours, theirs):
        side(inputs[0])
    for place, one in enumerate(inputs):
        for number, side in enumerate((ours, theirs)):
            start = time.thread_time()
            vector = np.asarray(side(one))
            seconds[number, place] = time.thread_time() - start
            vectors[number].append(vector / np.linalg.norm(vector))
    cosines, (quick, slow) = np.vecdot(*vectors), np.median(seconds, axis=1) * 1000
    print(
        f"{title}, {len(inputs)}: cosine {cosines.mean():.4f} (least {cosines.min():.4f}); "
        f"{quick:.0f} ms against {slow:.0f} ms, {slow / quick:.2f} times as quick",
        flush=True,
    )
    return np.array(vectors)


def report_vision(data, count):
    network, model = vision.load_vision(), reference("vision")

    def theirs(picture):
        return model(tensor(picture, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])).pooler_output[0]

    def ours(picture):
        return network.summarise(picture, [6, 9]).class_token

    for name, pattern, part in (
        ("corel-1k", "*/*.jpg", np.s_[:]),
        ("coil-100", "*/*", np.s_[:]),
        ("brodatz", "*.gif", np.s_[:213, :213]),
    ):
        paths = spaced((data / name).glob(pattern), min(count, 50))
        compare(f"vision, {name}", ours, theirs, [square(read_image(p)[part]) for p in paths])


def report_words(data, count):
    model, tokenizer = reference("words"), reference("words", transformers.AutoTokenizer)
    paths = spaced((data / "corel-1k").glob("*/*.jpg"), count)
    labels = np.array([path.parent.name for path in paths])
    concepts = np.unique(labels)

    def their_image(picture):
        return model.vision_model(tensor(picture, 0.5, 0.5)).pooler_output[0]

    def their_text(text):
        ids = tokenizer(text, padding="max_length", return_tensors="pt").input_ids
        return model.text_model(ids).pooler_output[0]

    pictures = [square(read_image(path)) for path in paths]
    images = compare("words, images", words.load_image_embedder().embed, their_image, pictures)
    for phrase in ("a photo of {}", "{}"):
        typed = [phrase.format(concept) for concept in concepts]
        texts = compare(f"words, {phrase!r}", words.load_text_embedder().embed, their_text, typed)
        right = labels[np.argsort(-texts @ images.mT)] == concepts[:, None]
        for first in sorted({N_FIRST, count // len(concepts)}):
            ours, theirs = right[..., :first].mean(axis=(1, 2))
            print(f"  precision of the first {first}: {ours:.1%} (the float model's {theirs:.1%})")


REPORTS = {"vision": report_vision, "words": report_words}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=REPORTS, help="the default is all")
    arguments.add_argument("--images", type=int, default=1000, help="how many of Corel's to use")
    options = arguments.parse_args()
    torch.set_num_threads(1)
    for name in options.only or REPORTS:
        install(name)
        with torch.inference_mode():
            REPORTS[name](options.data, options.images)


if __name__ == "__main__":
    main()
