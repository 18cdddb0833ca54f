# BRIDGE
from lookalike.collection.strokes import Given as Given
from lookalike.collection.strokes import StrokeSet as StrokeSet
