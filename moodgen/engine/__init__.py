"""Clips and loops: the composer and the renderer, pulled to the end."""
