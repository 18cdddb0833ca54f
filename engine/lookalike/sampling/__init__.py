"""The samplers, and the verdict on a sample."""
