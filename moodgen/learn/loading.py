"""Opening a user's model."""

from typing import TYPE_CHECKING, TypeAlias, Union

from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import PathLike, user_path
from moodgen.learn.model import Model

if TYPE_CHECKING:
    from moodgen.learn.trained import TrainedModel

AnyModel: TypeAlias = Union[Model, "TrainedModel"]
"""Either has a `kind` and a `fingerprint`, can be pickled for a worker, and suits `analyse`."""


def load_model(path: PathLike) -> AnyModel:
    """Read a model that `train` saved, or an additive one. Loading runs no code from the file."""
    file = user_path(path)
    try:
        if file.exists() and not file.is_file():
            raise MoodgenError(f"cannot read the model {path}: it is not an ordinary file")
        with file.open("rb") as stream:
            head = stream.read(2)
            if head == b"PK":
                from moodgen.learn.storing import MOST_BYTES, read_trained

                if file.stat().st_size > MOST_BYTES:
                    raise MoodgenError(f"{path} is too big; the limit is {MOST_BYTES >> 20} MB")
                return read_trained(head + stream.read(), path)
    except OSError as error:
        raise MoodgenError(f"cannot read the model {path}: {error.strerror}") from error
    if head.startswith(b"\x80"):
        raise MoodgenError(
            f"{path} is a pickle, which could run code; use a model from `moodgen train`"
        )
    return Model.load(path)
