"""Images that a representation cannot tell from a given one (Liu, Srivastava and Wang)."""
