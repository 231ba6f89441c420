"""Every audio feature: importing a module of features registers them."""

from moodgen.features.audio import activity, cepstra, chroma, harmony, mix, onsets, pulse, spectral  # noqa: F401
from moodgen.features.audio.table import FEATURES

__all__ = ["FEATURES"]
