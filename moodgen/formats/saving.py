"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import user_path


def checked_destination(path: str | os.PathLike[str]) -> Path:
    """`path`, once a file has been shown to be writable there. Nothing is left behind."""
    path = user_path(path)
    with reported(path):
        if (path.exists() or _target(path).is_symlink()) and not path.is_file():
            raise MoodgenError(f"cannot write {path}: it is not an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise MoodgenError(f"cannot write {path}: it is read-only")
        if not path.parent.is_dir():
            raise MoodgenError(f"cannot write {path}: the folder {path.parent} does not exist")
        _new_draft(path).unlink()
    return path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a new empty file, which takes the place of `path` only if the block succeeds."""
    with reported(path):
        draft = _new_draft(path)
        try:
            yield draft
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode)
            draft.replace(_target(path))
        finally:
            draft.unlink(missing_ok=True)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _new_draft(path: Path) -> Path:
    # Beside the file that a link points to, so that the link survives and the rename is atomic.
    draft = _target(path).with_name(f".moodgen-{os.urandom(8).hex()}.part")
    draft.touch(exist_ok=False)
    return draft


@contextlib.contextmanager
def reported(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise MoodgenError(f"cannot write {path}: {error.strerror or error}") from error
