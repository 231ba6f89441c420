"""The mood that listeners would hear, and why."""
