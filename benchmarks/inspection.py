"""Inspection of the magnetic tiles, with the network if LOOKALIKE_MODELS holds it."""

import numpy as np
from PIL import Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import lookalike
from benchmarks.common import parser, scratch_home

NEAR = 7  # pixels, which is half a patch


def report(found, masks):
    truths = [masks / f"{one.image.stem}.png" for one in found]
    is_faulty, flagged = np.array(
        [(t.exists(), f.abnormal) for t, f in zip(truths, found, strict=True)]
    ).T
    gaps = np.array(
        [
            ndimage.distance_transform_edt(np.asarray(Image.open(path).convert("L")) < 128).flat[
                one.heat.argmax()
            ]
            for path, one in zip(truths, found, strict=True)
            if path.exists()
        ]
    )
    print(
        f"  Area under the ROC curve {roc_auc_score(is_faulty, [one.score for one in found]):.3f}; "
        f"flagged {flagged[is_faulty].sum()} of {is_faulty.sum()} faulty and "
        f"{flagged[~is_faulty].sum()} of {(~is_faulty).sum()} sound; the peak is on the defect in "
        f"{(gaps == 0).sum()}, and within {NEAR} pixels in {(gaps <= NEAR).sum()}"
    )


def main():
    tiles = parser(__doc__).parse_args().data / "magnetic-tile"
    with scratch_home(), lookalike.Collection.open(tiles / "good") as collection:
        collection.update()
        report(lookalike.inspect(collection, tiles / "new"), tiles / "masks")


if __name__ == "__main__":
    main()
