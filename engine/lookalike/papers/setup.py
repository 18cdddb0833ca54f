"""What a figure is made from."""

from lookalike.papers.inputs import FigureInputs

Setup = FigureInputs  # BRIDGE
