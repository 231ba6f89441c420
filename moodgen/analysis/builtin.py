"""The models that ship with moodgen."""

from functools import cache
from pathlib import Path

from moodgen.learn.model import Model


def model_path(kind: str) -> Path:
    return Path(__file__).parent / "models" / f"{kind}.json"


@cache
def built_in_model(kind: str) -> Model:
    """The model for "symbolic" or "audio" music."""
    return Model.load(model_path(kind))
