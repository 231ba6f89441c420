"""Opening a user's model."""

from moodgen.core.filenames import PathLike
from moodgen.learn.model import Model


def load_model(path: PathLike) -> Model:
    """Read a model file. Loading runs no code from it."""
    return Model.load(path)
