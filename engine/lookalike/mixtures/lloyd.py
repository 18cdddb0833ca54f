"""The generalised Lloyd algorithm with codeword splitting, which gives EM its start."""

from lookalike.mixtures.em import nearest_codewords as nearest_codewords  # BRIDGE
from lookalike.mixtures.em import split_codebook as split_codebook
