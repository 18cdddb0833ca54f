"""Linear subspaces learned from rows of samples: arrays in, arrays out."""
