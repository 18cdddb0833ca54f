"""Image files: decoding them into pixels, and writing pictures and masks."""

from lookalike.io.decode import SUFFIXES as SUFFIXES
from lookalike.io.decode import DecodedImage as DecodedImage
from lookalike.io.encode import check_output as check_output
from lookalike.io.encode import write_animation as write_animation
from lookalike.io.encode import write_png as write_png
from lookalike.io.label_images import PALETTE as PALETTE
from lookalike.io.label_images import outlined as outlined
