"""Each picture's nearest neighbours, the graph of them, and diffusion along it."""
