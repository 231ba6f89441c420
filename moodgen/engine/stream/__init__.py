"""Endless music that is steered while it plays."""
