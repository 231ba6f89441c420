"""The one parallel runner."""
