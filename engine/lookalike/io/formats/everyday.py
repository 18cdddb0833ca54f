from lookalike.io.formats.pillow import open_image as open_image  # BRIDGE
