"""Style files, and the map from a mood to cues."""
