"""Music from a mood.

>>> import moodgen
>>> piece = moodgen.generate(valence=0.6, arousal=-0.4, seconds=20, seed=1)
>>> piece.seconds
20.0
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moodgen.api import generate
    from moodgen.core.cues import Cues
    from moodgen.core.errors import MoodgenError
    from moodgen.core.mood import Mood
    from moodgen.engine.piece import Piece

__all__ = ["Cues", "Mood", "MoodgenError", "Piece", "generate"]

# Imported on first use, so that `moodgen --help` and the analyser do not pay for the generator.
_HOMES = {
    "Cues": "core.cues",
    "Mood": "core.mood",
    "MoodgenError": "core.errors",
    "Piece": "engine.piece",
    "generate": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'moodgen' has no attribute {name!r}")
        return getattr(importlib.import_module(f"moodgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
