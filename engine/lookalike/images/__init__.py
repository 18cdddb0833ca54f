"""Operations on arrays of pixels."""

from lookalike.images.colour import MID_GREY as MID_GREY
from lookalike.images.moving import Move as Move
from lookalike.images.patches import PATCH_SIDE as PATCH_SIDE
from lookalike.images.pixels import Array as Array
from lookalike.images.pixels import Pixels as Pixels
from lookalike.images.pixels import fit_within as fit_within
from lookalike.images.pixels import more_contrast as more_contrast
from lookalike.images.pixels import resize as resize
from lookalike.images.pixels import to_bytes as to_bytes
from lookalike.images.regions import Area as Area
from lookalike.images.regions import Box as Box
