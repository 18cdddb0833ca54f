"""The `transformers` side of networks.py. It answers pickled requests on its standard streams."""

import pickle
import sys
import time

import numpy as np
import torch
import transformers


def tensor(picture, mean, spread):
    scaled = (np.asarray(picture) / 255 - np.array(mean)) / np.array(spread)
    return torch.from_numpy(scaled.astype(np.float32).transpose(2, 0, 1)[None].copy())


def main(repository, revision):
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(repository, revision=revision)
    if has_texts := hasattr(model, "text_model"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(repository, revision=revision)

    def embed(one):
        if isinstance(one, str):
            ids = tokenizer(one, padding="max_length", return_tensors="pt").input_ids
            return model.text_model(ids)
        if has_texts:
            return model.vision_model(tensor(one, 0.5, 0.5))
        return model(tensor(one, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))

    while sys.stdin.buffer.peek():
        request, start = pickle.load(sys.stdin.buffer), time.thread_time()
        with torch.inference_mode():
            vector = embed(request).pooler_output[0].numpy()
        pickle.dump((time.thread_time() - start, vector), answers)
        answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
