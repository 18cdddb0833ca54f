"""Data files: the icon, the style sheet and the demo's recipe."""
