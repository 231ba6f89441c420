"""Music from a mood."""
