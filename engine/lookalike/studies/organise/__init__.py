"""Jobs on a whole collection: its kinds, its map, its check, and suggested labels."""
