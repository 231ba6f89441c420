"""A collection of music, by mood."""
