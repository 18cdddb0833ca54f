"""The distance that `best` ranks by: mixtures scored both ways, plus the gap between sketches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.images.patches import in_colour, spread_patches
from lookalike.images.pixels import Array, Pixels
from lookalike.methods.copies import Layouts
from lookalike.methods.method import Describer, shared_channels
from lookalike.methods.mpe import Mpe, stack_mixtures
from lookalike.methods.settings import SearchSettings
from lookalike.methods.sketch import Sketches, part, sketch, sketch_distances
from lookalike.methods.switches import Evened, Switches, evened
from lookalike.mixtures import pairs

_KNEE = 10  # nats
_MASKED_PATCHES = 2000
SHORTLIST = 3000


class Portrait(NamedTuple):
    """What is compared of one picture."""

    mixture: Array
    sketch: Array


@dataclass(frozen=True)
class Best:
    settings: SearchSettings
    aspect: str = "both"
    ignore_lighting: bool = False

    @classmethod
    def under(cls, settings: SearchSettings, switches: Switches) -> "Best":
        evens = bool(switches.ignore_lighting or settings.blend.ignore_lighting)
        return cls(settings, switches.aspect, evens)

    @property
    def describers(self) -> tuple[Describer, Describer, Describer]:
        """Of the mixtures, the sketches, and the layouts by which copies are known."""
        mixtures, sketches = Mpe(self.settings), Sketches()
        if self.ignore_lighting:
            return Evened(mixtures), Evened(sketches), Layouts()
        return mixtures, sketches, Layouts()

    @property
    def key(self) -> str:
        """Names the distance."""
        blend, (mixtures, sketches, _) = self.settings.blend, self.describers
        return f"best/{mixtures.key}/{sketches.key}/{self.aspect}/{blend.sketch:g}/{blend.robust:d}"

    def channels(self, query_has_colour: bool, collection_has_colour: bool) -> int:
        return shared_channels(query_has_colour and self.aspect != "texture", collection_has_colour)

    def lit(self, pixels: Pixels) -> Pixels:
        return evened(pixels) if self.ignore_lighting else pixels

    def _kept(self, channels: int) -> slice:
        """Each channel's first coordinate is its patch's mean."""
        if self.aspect == "texture":
            return slice(1, max(self.settings.dimension, 2))
        return slice(channels if self.aspect == "colour" else self.settings.dimension)

    def coordinates(self, patches: Array, channels: int) -> Array:
        kept = self._kept(channels)
        planes = in_colour(patches) if channels == 3 else patches[:1]
        return self.settings.basis.coordinates(planes, kept.stop)[kept]

    def pack_mixtures(self, features: Sequence[Array], channels: int) -> Array:
        return pairs.pack(stack_mixtures(features, channels).marginal(self._kept(channels)))

    def pack_sketches(self, features: Sequence[Array], channels: int) -> Array:
        texture, brightness = self.aspect != "colour", self.aspect != "texture"
        columns = part(texture=texture, brightness=brightness, colour=channels == 3)
        return np.ascontiguousarray(np.concatenate(features)[:, columns])

    def portrait(self, mixture: Array, sketched: Array, channels: int) -> Portrait:
        """From stored features."""
        return Portrait(
            self.pack_mixtures([mixture], channels)[0], self.pack_sketches([sketched], channels)[0]
        )

    def portray(self, lit: Pixels, channels: int, mask: Array | None = None) -> Portrait:
        mpe, recipe = Mpe(self.settings), self.settings.recipe
        if mask is None:
            mixture = mpe.describe(lit)
        else:
            mixture = mpe.fit(spread_patches(lit, recipe.patches or _MASKED_PATCHES, mask))
        return self.portrait(mixture, sketch(lit, mask)[None], channels)


@dataclass(frozen=True)
class Gallery:
    """The portraits of a collection's pictures, a row for each."""

    best: Best
    mixtures: Array
    sketches: Array

    def __len__(self) -> int:
        return len(self.sketches)

    def __getitem__(self, row: int) -> Portrait:
        return Portrait(self.mixtures[row], self.sketches[row])

    def distances(self, one: Portrait, rows: Array) -> Array:
        blend = self.best.settings.blend
        both_ways = pairs.losses(one.mixture, self.mixtures, rows, _KNEE * blend.robust).sum(axis=0)
        return np.asarray(
            both_ways + blend.sketch * sketch_distances(one.sketch, self.sketches, rows)
        )

    def survey(self, views: Sequence[Portrait]) -> tuple[Array, Array]:
        """Every row's distance to the nearest view, and the rows that were scored in full.

        In a large gallery those are the nearest by sketch, and the others follow in that order.
        """
        rows = np.arange(len(self))
        if len(self) <= 2 * SHORTLIST:
            return np.min([self.distances(view, rows) for view in views], axis=0), rows
        rough = np.min([sketch_distances(view.sketch, self.sketches) for view in views], axis=0)
        rows = np.sort(np.argpartition(rough, SHORTLIST)[:SHORTLIST])
        exact = np.min([self.distances(view, rows) for view in views], axis=0)
        rough += exact.max()
        rough[rows] = exact
        return rough, rows
