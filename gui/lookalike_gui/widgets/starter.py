from lookalike_gui.widgets.placeholder import RunButton

Starter = RunButton  # BRIDGE
