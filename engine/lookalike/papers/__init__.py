"""The figures and tables of both papers, remade from any collection. `catalogue.py` lists them."""

from lookalike.papers.catalogue import FIGURES as FIGURES
from lookalike.papers.catalogue import PaperFigure as PaperFigure
from lookalike.papers.inputs import FigureInputs as FigureInputs
from lookalike.papers.results import Density as Density
from lookalike.papers.results import FigureResult as FigureResult
from lookalike.papers.results import LinePlot as LinePlot
from lookalike.papers.results import Panel as Panel
from lookalike.papers.results import Pictures as Pictures
from lookalike.papers.results import PlotLine as PlotLine
from lookalike.papers.results import Rate as Rate
from lookalike.papers.results import RateTable as RateTable
from lookalike.papers.results import Strip as Strip
from lookalike.papers.results import Tile as Tile
