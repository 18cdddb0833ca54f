"""The figures and tables of both papers, remade from any collection. `catalogue.py` lists them."""

from lookalike.papers.catalogue import FIGURES as FIGURES
from lookalike.papers.catalogue import Figure as Figure
from lookalike.papers.results import Curve as Curve
from lookalike.papers.results import Curves as Curves
from lookalike.papers.results import Density as Density
from lookalike.papers.results import Panel as Panel
from lookalike.papers.results import Pictures as Pictures
from lookalike.papers.results import Rate as Rate
from lookalike.papers.results import Result as Result
from lookalike.papers.results import Strip as Strip
from lookalike.papers.results import Table as Table
from lookalike.papers.results import Tile as Tile
from lookalike.papers.setup import Setup as Setup
