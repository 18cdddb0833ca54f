from lookalike.home import open_log as open_log  # BRIDGE
