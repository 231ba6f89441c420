"""Music from a mood.

>>> import moodgen
>>> piece = moodgen.generate(valence=0.6, arousal=-0.4, seconds=20, seed=1)
>>> piece.seconds
20.0
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moodgen.analysis.analyse import analyse
    from moodgen.analysis.result import Analysis
    from moodgen.api import generate
    from moodgen.calibration.calibrate import calibrate
    from moodgen.core.cues import Cues
    from moodgen.core.errors import MoodgenError
    from moodgen.core.mood import Mood
    from moodgen.engine.piece import Piece

__all__ = ["Analysis", "Cues", "Mood", "MoodgenError", "Piece", "analyse", "calibrate", "generate"]

# Imported on first use, so that `moodgen --help` and the analyser do not pay for the generator.
_HOMES = {
    "Analysis": "analysis.result",
    "Cues": "core.cues",
    "Mood": "core.mood",
    "MoodgenError": "core.errors",
    "Piece": "engine.piece",
    "analyse": "analysis.analyse",
    "calibrate": "calibration.calibrate",
    "generate": "api",
    "Engine": "engine.stream.engine",
    "Take": "engine.stream.take",
    "bake": "baking.bake",
    "sweep": "sweeping.sweep",
    "verify": "sweeping.verify",
    "report": "reporting.report",
    "Study": "study.study",
    "feature_table": "lab.feature_table",
    "train": "lab.train",
    "evaluate": "lab.evaluate",
    "Library": "library.library",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'moodgen' has no attribute {name!r}")
        return getattr(importlib.import_module(f"moodgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
