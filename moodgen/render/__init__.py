"""Notes to samples."""
