from lookalike_gui.widgets.grid import pick_item as pick_item  # BRIDGE
