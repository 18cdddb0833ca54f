from lookalike_gui.widgets.methods import DimensionBox as DimensionBox  # BRIDGE
