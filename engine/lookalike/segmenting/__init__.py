"""Naming every pixel from a few painted ones. Arrays in, arrays out."""
