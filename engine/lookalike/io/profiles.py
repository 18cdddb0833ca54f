"""Colour profiles, and the colour models that need one."""

import io
from contextlib import suppress
from functools import lru_cache

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from lookalike.images.pixels import Pixels


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")


def to_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """Apply an ICC profile. One that is broken, or is for other channels, is ignored."""
    with suppress(ImageCms.PyCMSError, OSError, imagecodecs.CmsError):
        if pixels.ndim == 2:  # a grey profile is a tone curve
            ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
            curve = np.asarray(_srgb_transform(profile, "L").apply(ramp))[0, :, 1]
            if pixels.dtype == np.uint8:
                return np.asarray(curve[pixels])
            return np.asarray(np.interp(pixels, np.arange(256), curve), np.float32)
        if pixels.dtype == np.uint8:
            return np.asarray(_srgb_transform(profile, "RGB").apply(Image.fromarray(pixels)))
        srgb = imagecodecs.cms_profile("srgb")
        deep = imagecodecs.cms_transform(
            np.ascontiguousarray(pixels / 255), profile, srgb, colorspace="rgb", outcolorspace="rgb"
        )
        return np.asarray(deep * 255).clip(0, 255)
    return pixels


def inks_or_lab_to_srgb(image: Image.Image, profile: bytes | None) -> Pixels:
    """The pixels of a CMYK or Lab image."""
    if image.mode == "CMYK" and profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a broken profile is ignored
            return np.asarray(_srgb_transform(profile, "CMYK").apply(image))
    return np.asarray(image.convert("RGB"))
