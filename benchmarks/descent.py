"""The samplers' time to equal error, beside gradient descent on soft histograms. Needs PyTorch."""

import time

import numpy as np
import torch

import lookalike
from benchmarks.errors import histogram_error, textures
from benchmarks.sampling import trace
from lookalike.images.pixels import to_bytes
from lookalike.spectral.banks import TEXTURE_BANK
from lookalike.spectral.histograms import edges, wrapped

SECONDS = 20
# Adam's first step in grey levels, and the softness of an edge in bins. Each texture's best counts.
SETTINGS = [(rate, softness) for rate in (3, 10) for softness in (0.1, 0.25)]


def descend(target, noise, rate, softness):
    """Seconds and picture after each step of Adam on the soft cumulative histograms' error."""
    kernels = [wrapped(one.kernel(1)[..., 0], target.shape) for one in TEXTURE_BANK]
    spectra = torch.fft.rfft2(torch.tensor(np.array(kernels), dtype=torch.float32))
    places = np.array([edges(one) for one in TEXTURE_BANK], np.float32)
    gaps = torch.tensor(np.gradient(places, axis=1))
    sharpness = 1 / (softness * gaps[..., None])
    offsets = torch.tensor(places)[..., None] * sharpness

    def soft(picture):
        responses = torch.fft.irfft2(spectra * torch.fft.rfft2(picture), picture.shape).flatten(1)
        return torch.sigmoid(offsets - responses[:, None] * sharpness).mean(dim=2)

    began, steps = time.perf_counter(), []
    wanted = soft(torch.tensor(target, dtype=torch.float32))
    picture = torch.tensor(noise, dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.Adam([picture], rate, (0.9, 0.9), 1e-12)
    while (seconds := time.perf_counter() - began) < SECONDS:
        optimiser.param_groups[0]["lr"] = rate * 0.02 ** (seconds / SECONDS)
        optimiser.zero_grad()
        (gaps * (soft(picture) - wanted) ** 2).sum().backward()
        optimiser.step()
        picture.data.clamp_(0, 255)
        steps.append((time.perf_counter() - began, to_bytes(picture.detach().numpy())))
    return steps


def errors(steps, target):
    return [(seconds, histogram_error(picture, target)) for seconds, picture in steps]


def time_to(error, curve):
    return next(seconds for seconds, found in curve if found <= error)


def main():
    torch.set_num_threads(1)  # as one sample has
    for name, target in textures():
        ours = {}
        for sampler in ("quick", "gibbs"):
            lookalike.sample(target[:16, :16], sampler=sampler, steps=2)  # loads the kernels
            steps, _ = trace(target, sampler)
            ours[sampler] = errors(steps, target)
        noise = steps[0][1]
        theirs = [errors(descend(target, noise, *setting), target) for setting in SETTINGS]
        for sampler, curve in ours.items():
            # The least error that both reach.
            goal = max(min(e for _, e in curve), min(e for one in theirs for _, e in one))
            rival = min(time_to(goal, one) for one in theirs if min(e for _, e in one) <= goal)
            seconds = time_to(goal, curve)
            print(
                f"{name:6} to {goal / curve[0][1]:.1%} of the noise's error: {sampler} "
                f"{seconds:.2f} s, descent {rival:.1f} s: {rival / seconds:.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
