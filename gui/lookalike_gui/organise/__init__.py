"""The Organise workspace."""
