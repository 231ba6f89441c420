"""Every audio feature: importing a module of features registers them."""

from moodgen.features.audio import cepstra, chroma, onsets, pulse, spectral  # noqa: F401
from moodgen.features.audio.table import FEATURES

__all__ = ["FEATURES"]
