from lookalike.cli.installation import menu as menu  # BRIDGE
