from lookalike_gui.widgets.zoom import paint_scale_bar as paint_scale_bar  # BRIDGE
from lookalike_gui.widgets.zoom import round_length as round_length  # BRIDGE
