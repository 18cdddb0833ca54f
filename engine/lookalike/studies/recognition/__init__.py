"""How well each recogniser names labelled images, and labels for the others."""
