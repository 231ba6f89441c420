"""Cues to notes."""
