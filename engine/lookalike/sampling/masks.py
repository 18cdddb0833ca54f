from lookalike.items import brush  # BRIDGE
from lookalike.items.brush import outline as outline

Place = tuple[float, float]


def stroke(shape: tuple[int, int], start: Place, end: Place, radius: float) -> object:
    return brush.stroke(shape, [start, end], radius)
