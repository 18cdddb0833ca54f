"""The table of figures: what each one shows and needs, and the job that makes it.

To add one, write its job and a line in `FIGURES`, and put its published numbers in `papers.toml`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from lookalike.papers import models, retrieval, samples, tables
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.published import Paper, Published, paper, published
from lookalike.papers.results import FigureResult, Row


@dataclass(frozen=True)
class PaperFigure:
    """One entry of the gallery."""

    key: str
    """It begins with the paper's name in `papers.toml`."""
    number: str
    title: str
    shows: str
    needs: str
    job: Callable[[FigureInputs, Published], Iterator[FigureResult]]
    explore: str
    """The workspace, and after a slash its tab, where the same study has controls."""
    uses_image: bool = False
    uses_collection: bool = True
    in_full: str = ""
    """What `FigureInputs.in_full` changes, if it changes anything."""
    suits_faces: bool = False
    """Whether it is worth offering the ORL faces for it."""

    @property
    def paper(self) -> Paper:
        return paper(self.key.partition("-")[0])

    @property
    def heading(self) -> str:
        return f"{self.number}: {self.title}"

    @cached_property
    def published(self) -> Published:
        return published(self.key)

    def run(self, inputs: FigureInputs) -> Iterator[FigureResult]:
        """Make the figure, as a job that yields it whenever it has grown."""
        data = self.published.data
        caveat = data.caveat(inputs.items) if data else ""
        for result in self.job(inputs, self.published):
            yield replace(result, caveat=caveat)

    def attribution(self, result: FigureResult) -> str:
        """Credit the published numbers, if there are any, and say whether ours compare."""
        if (data := self.published.data) is None:
            return ""
        which = "In brackets" if self.published.tables else "Published numbers"
        credit = f"{which}: {self.paper.name}, on {data.name}."
        return " ".join(filter(None, (credit, self.published.credit, result.caveat)))

    def rows(self, result: FigureResult) -> Iterator[Row]:
        """List a result's numbers for a spreadsheet, in blocks, and last where they come from."""
        if facts := self.published.facts:
            yield ["", "Here", "Paper"]
            yield from ([f.title, result.measured.get(key), f.value] for key, f in facts.items())
            yield []
        for panel in result.numbers:
            yield [panel.title]
            yield from panel.rows()
            yield []
        source = f"After {self.number} of {self.paper.citation}."
        notes = source, self.published.credit, result.method, result.caveat
        yield from ([note] for note in notes if note)


_NOTHING = "Nothing: the problem is made up."
_ONE_IMAGE = "One image."
_SEVERAL = "Several different images to learn from. Aligned ones, such as faces, work best."
_LABELS = "Two or more labels, with several images each."
_OR_QUARTERS = "Labels. Without them, the four quarters of each image count as look-alikes."
_VIEWS = f"{_LABELS} Views of objects on a plain ground work best."
_CURVES = (
    "Precision rises with the first features and falls with the last, and the best transform "
    "depends on the collection. The highest point of the hull is the one to search with."
)
_RECIPE = "The paper's models: 240x360, every second patch"
_TRIALS = "All 100 of the paper's trials"

_VASCONCELOS = [
    PaperFigure(
        "vasconcelos-fig-1",
        "Fig. 1",
        "Why error bends",
        "Every further feature lowers the Bayes error but is one more thing to estimate, so the "
        "actual error has a minimum. The paper sketches this; Fig. 5 measures its hull.",
        _NOTHING,
        models.error_bounds,
        "Tune/Why curves bend",
        uses_collection=False,
    ),
    PaperFigure(
        "vasconcelos-fig-3",
        "Fig. 3",
        "An image's mixture",
        "Cut down to its first coefficient, the mixture is a histogram of the blurred image. Each "
        "further coefficient adds finer detail.",
        _ONE_IMAGE,
        models.embedded_mixture,
        "Tune/Inspect a model",
        uses_image=True,
        uses_collection=False,
    ),
    PaperFigure(
        "vasconcelos-fig-4",
        "Fig. 4",
        "One histogram",
        "Pictures made of the very same pixels have one colour histogram, however different they "
        "look. A mixture over patches sees how the pixels are arranged.",
        _ONE_IMAGE,
        models.one_histogram,
        "Sample",
        uses_image=True,
    ),
    PaperFigure(
        "vasconcelos-fig-5-top",
        "Fig. 5, top",
        "Features for textures",
        _CURVES,
        _OR_QUARTERS,
        retrieval.precision_curves,
        "Tune/Curves",
        in_full=_RECIPE,
    ),
    PaperFigure(
        "vasconcelos-fig-5-bottom",
        "Fig. 5, bottom",
        "Features for photos",
        _CURVES,
        _OR_QUARTERS,
        retrieval.precision_curves,
        "Tune/Curves",
        in_full=_RECIPE,
    ),
    PaperFigure(
        "vasconcelos-fig-6-left",
        "Fig. 6, left",
        "Rivals on textures",
        "MPE retrieval against MRSAR, a model made for textures, and against the intersection of "
        "histograms with several numbers of bins.",
        _LABELS,
        partial(retrieval.precision_and_recall, ["mrsar"], [8, 64, 256]),
        "Tune/Compare methods",
    ),
    PaperFigure(
        "vasconcelos-fig-6-right",
        "Fig. 6, right",
        "Rivals on objects",
        "MPE retrieval against colour histograms, which suit objects on a plain ground, with "
        "several numbers of bins, and against MRSAR.",
        _LABELS,
        partial(retrieval.precision_and_recall, ["mrsar"], [64, 4096]),
        "Tune/Compare methods",
    ),
    PaperFigure(
        "vasconcelos-fig-7",
        "Fig. 7",
        "Results side by side",
        "Precision counts only right and wrong. The wrong results also differ: judge by eye which "
        "method's mistakes look most like the query.",
        "An image, and others to search among.",
        retrieval.results_side_by_side,
        "Tune/Compare methods",
        uses_image=True,
    ),
    PaperFigure(
        "vasconcelos-fig-8",
        "Fig. 8",
        "Rivals on photos",
        "Photographs need both colour and texture. MRSAR sees only texture, the histogram only "
        "colour, and the correlogram and MPE see both.",
        _LABELS,
        partial(retrieval.precision_and_recall, ["mrsar", "correlogram"], []),
        "Tune/Compare methods",
    ),
]

_LIU = [
    PaperFigure(
        "liu-fig-1",
        "Fig. 1",
        "What PCA cannot see",
        "Nearly every picture that has an image's PCA code is noise, though all of them are "
        "reconstructed alike.",
        _SEVERAL,
        samples.pca_samples,
        "Sample",
        uses_image=True,
        suits_faces=True,
    ),
    PaperFigure(
        "liu-fig-2a",
        "Fig. 2(a)",
        "Many pictures, one code",
        "Pictures of different things can have the same PCA code, and so the same reconstruction.",
        _SEVERAL,
        samples.one_code,
        "Sample",
        uses_image=True,
        suits_faces=True,
    ),
    PaperFigure(
        "liu-fig-2b",
        "Fig. 2(b)",
        "One picture, many codes",
        "Pictures that look alike can have the PCA codes of quite different images.",
        _SEVERAL,
        samples.one_picture,
        "Sample",
        uses_image=True,
        suits_faces=True,
    ),
    PaperFigure(
        "liu-fig-3",
        "Fig. 3",
        "Sample or reconstruct",
        "A code stands for a whole line of images. Reconstruction gives the one point of it that "
        "lies in the subspace; sampling gives any of them.",
        _NOTHING,
        samples.sampling_and_reconstruction,
        "Sample/Why sampling is not reconstruction",
        uses_collection=False,
    ),
    PaperFigure(
        "liu-fig-4",
        "Fig. 4(a)",
        "What SHPCA keeps",
        "A sample with an image's spectral histogram code keeps its texture and some of its "
        "shapes, where a PCA sample is noise.",
        "Several different images to learn from. Textures work best.",
        samples.shpca_samples,
        "Sample",
        uses_image=True,
        in_full="Samples of 128 pixels",
    ),
    PaperFigure(
        "liu-fig-4b",
        "Fig. 4(b)",
        "Faces from histograms",
        "With care for the boundary, a sample with a face's or an object's spectral histograms has "
        "its shape too.",
        "Several faces, or objects on a dark ground.",
        samples.framed_samples,
        "Sample",
        uses_image=True,
        suits_faces=True,
    ),
    PaperFigure(
        "liu-fig-5",
        "Fig. 5",
        "The labels",
        "One image of each of up to 21 labels, to show what the tables have to tell apart.",
        "Any images.",
        samples.labels_shown,
        "Search",
    ),
    PaperFigure(
        "liu-table-1",
        "Table I",
        "Fewer training views",
        "The fewer images train, the more the representation matters. Methods that begin with SH "
        "see spectral histograms, and the others see pixels. Lookalike has no SNoW.",
        _VIEWS,
        tables.training_views,
        "Recognise/Rates",
    ),
    PaperFigure(
        "liu-table-2",
        "Table II",
        "Shifted images",
        "A shift moves every pixel to another coordinate, but leaves a spectral histogram as it "
        "was.",
        _VIEWS,
        tables.shifted,
        "Recognise/Rates",
    ),
    PaperFigure(
        "liu-table-3",
        "Table III",
        "Turned images",
        "Neither pixels nor spectral histograms ignore a turn. The table shows how soon each of "
        "them loses the right label.",
        _VIEWS,
        tables.turned,
        "Recognise/Rates",
    ),
    PaperFigure(
        "liu-table-4",
        "Table IV",
        "Faces",
        "Each subspace of the pixels against its twin on spectral histograms, over random choices "
        "of a few training images.",
        _LABELS,
        tables.random_faces,
        "Recognise/Rates",
        in_full=_TRIALS,
        suits_faces=True,
    ),
    PaperFigure(
        "liu-table-5",
        "Table V",
        "Texture patches",
        "Two patches of one texture differ in every pixel, but have similar spectral histograms.",
        "Two or more labels or images. The first 40 are reduced to 256 pixels and cut into patches "
        "of 32×32, for this table only.",
        tables.texture_patches,
        "Recognise/Rates",
        in_full=_TRIALS,
    ),
]

FIGURES = {figure.key: figure for figure in (*_VASCONCELOS, *_LIU)}
