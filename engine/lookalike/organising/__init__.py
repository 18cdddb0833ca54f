"""The mathematics of a whole collection: its kinds, its map, its labels' votes and its copies."""
