"""Compiling kernels ahead of need: `python -m lookalike.warm_up search`, or `studies`.

The studies are Tune, Check and Sample. Set-up runs both parts, so that the first start has nothing
to wait for. After `pip install`, the window has the studies' compiled once it is idle.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np

from lookalike import compiling
from lookalike.collection.collection import Collection
from lookalike.collection.demo import make_demo
from lookalike.images.patches import spread_patches
from lookalike.images.pixels import resize
from lookalike.images.registration.alignment import register
from lookalike.jobs import Progress
from lookalike.mixtures.em import fit_mixture
from lookalike.mixtures.embedded import EmbeddedMixtures
from lookalike.mixtures.mixture import Mixture, mean_log_likelihoods
from lookalike.sampling.drawing import sample
from lookalike.sampling.spectral_kernel import visit


def compile_studies_ahead(progress: Progress) -> None:
    """Fill numba's cache with the studies' kernels, unless it has them.

    Another process does it, since numba cannot be stopped, and compiles one kernel at a time.
    """
    if not compiling.is_missing_from_cache(visit):  # which is compiled last
        return
    # Without -P, a user's file in the working folder could be imported in place of a library.
    command = [sys.executable, "-P", "-m", __name__, "studies"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                time.sleep(0.05)
                progress.check()
        finally:
            child.kill()


def _search_a_scratch_demo() -> None:
    with TemporaryDirectory() as scratch:
        os.environ["LOOKALIKE_HOME"] = os.environ["LOOKALIKE_MODELS"] = scratch
        with Collection.open(make_demo(Progress())) as demo:
            demo.update()
            demo.search(demo.items[0])


def _study_a_made_up_picture() -> None:
    """Use each study's kernels once. It makes no file, so it may be killed at any time."""
    pixels = resize(np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8), 64, 64)
    patches = spread_patches(pixels, 64)[0].T
    fitted = fit_mixture(patches, n_components=2, n_leading=8, n_steps=1)
    stack = Mixture.from_array(fitted.to_array()[None])
    EmbeddedMixtures.from_diagonal(stack, np.eye(len(patches))).mean_log_likelihoods(patches)
    mean_log_likelihoods(patches, stack.coefficients())
    register(pixels, pixels)
    sample(pixels, sampler="gibbs", size=32, steps=2)


if __name__ == "__main__":
    compiling.STAND_IN_SECONDS = 0
    with suppress(KeyboardInterrupt):
        {"search": _search_a_scratch_demo, "studies": _study_a_made_up_picture}[sys.argv[1]]()
