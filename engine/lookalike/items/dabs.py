from lookalike.items.brush import Dab as Dab  # BRIDGE
from lookalike.items.brush import brushed as brushed
