"""Decoding, colour and patches."""
