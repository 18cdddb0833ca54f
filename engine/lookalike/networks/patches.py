from lookalike.networks.transformer import Grid, unpatchify  # BRIDGE

__all__ = ["Grid", "joined"]
joined = unpatchify
