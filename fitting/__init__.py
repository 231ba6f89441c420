"""Fitting the built-in models to listeners' ratings. It is not part of the installed package."""
