"""Independent components, by FastICA (Hyvärinen) and by Comon's fourth-order cumulants.

Both take (n_samples, n_features) of full rank and return a square unmixing matrix. `check` is
called often, and may raise to stop them.
"""

import math
import warnings
from collections.abc import Callable

import numpy as np

from lookalike.images.pixels import Array

_FASTICA_STEPS = 200
# The angles that a pair may be turned by: every eighth of a degree, the smallest first.
_ANGLES = np.array(sorted(np.linspace(-math.pi / 4, math.pi / 4, 721), key=abs))

# Image patches have nearly Gaussian directions, among which FastICA never settles; any rotation
# of those is as good as another.
warnings.filterwarnings("ignore", "FastICA did not converge")


def _whiten(samples: Array) -> tuple[Array, Array]:
    """Return (n_features, n_samples) with unit covariance, and the matrix that gives them."""
    centred = samples - samples.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    matrix = (axes / np.sqrt(variances)).T[::-1]
    return matrix @ centred.T, matrix


def fast_ica(samples: Array, *, seed: int, check: Callable[[], object]) -> Array:
    from sklearn.decomposition import FastICA  # a second to import, and only needed here

    def log_cosh(x: Array) -> tuple[Array, Array]:
        """scikit-learn's default contrast, given as a function so that it can be cancelled."""
        check()
        slopes = np.tanh(x, out=x)
        return slopes, 1 - np.einsum("kn,kn->k", slopes, slopes) / x.shape[1]

    # In double precision: with nearly Gaussian directions each step is nearly singular, and in
    # single precision rows collapse onto each other.
    white, whitening = _whiten(samples)
    ica = FastICA(whiten=False, fun=log_cosh, max_iter=_FASTICA_STEPS, random_state=seed % 2**32)
    unmixing: Array = ica.fit(white.T).components_ @ whitening
    return unmixing


def comon_ica(samples: Array, *, check: Callable[[], object]) -> Array:
    """Turn each pair of outputs, in Jacobi sweeps, to maximise their squared kurtoses."""
    white, unmixing = _whiten(samples)
    outputs = white.astype(np.float32)
    rounds = _disjoint_pairs(len(outputs))
    for _ in range(1 + math.isqrt(len(outputs))):  # Comon's bound on the sweeps needed
        largest = 0.0
        for pairs in rounds:
            check()
            both = outputs[pairs]
            angles = best_angles(both)
            cos, sin = np.cos(angles), np.sin(angles)
            turns = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
            outputs[pairs], unmixing[pairs] = (
                turns.astype(np.float32) @ both,
                turns @ unmixing[pairs],
            )
            largest = max(largest, np.abs(angles).max())
        if not largest:
            break
    return unmixing


def best_angles(pairs: Array) -> Array:
    """Find the turns of white (n_pairs, 2, n_samples) that maximise Comon's contrast."""
    u, v = pairs[:, 0], pairs[:, 1]
    uu, uv, vv = u * u, u * v, v * v
    products = ((uu, uu), (uu, uv), (uv, uv), (uv, vv), (vv, vv))
    moments = np.array([np.vecdot(a, b) for a, b in products]).T / pairs.shape[2]
    cumulants = moments - [3, 0, 1, 0, 3]
    # A cumulant is multilinear, so a turned output's kurtosis is a binomial expansion.
    powers, weights = np.arange(5)[:, None], np.array([1, 4, 6, 4, 1])[:, None]
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    first = cumulants @ (weights * cos ** (4 - powers) * sin**powers)
    second = cumulants @ (weights * (-sin) ** (4 - powers) * cos**powers)
    angles: Array = _ANGLES[(first**2 + second**2).argmax(axis=1)]
    return angles


def _disjoint_pairs(count: int) -> list[Array]:
    """List every pair once, in rounds whose pairs share no member and so can turn together."""
    rounds: dict[int, list[tuple[int, int]]] = {}
    for i in range(count):
        for j in range(i + 1, count):
            rounds.setdefault((i + j) % count, []).append((i, j))
    return [np.array(pairs) for pairs in rounds.values()]
