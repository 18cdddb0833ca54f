"""How well whole search methods retrieve, and which of their options help."""
