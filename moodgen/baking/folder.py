"""Putting a whole new set in the place of an old one, among files that are not ours."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec

from moodgen.baking.godot import IMPORT_SUFFIX
from moodgen.baking.manifest import FORMAT, MANIFEST_NAME, Entry
from moodgen.core.errors import MoodgenError
from moodgen.formats.saving import reported

_STAGE_PREFIX = ".moodgen-bake-"


class _Earlier(msgspec.Struct):
    format: int
    files: list[Entry] = []


def digest(path: Path) -> str:
    if path.suffix == ".tres":
        # Version control may change the ends of its lines.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def replacing_set(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the set in `folder` only if the block succeeds.

    `names` are those files, the manifest aside. Any of the user's that is in their way is refused
    before the block runs.
    """
    with reported(folder):
        if os.path.lexists(folder) and not folder.is_dir():
            raise MoodgenError(f"cannot write to {folder}: it is not a folder")
        new_folders = [each for each in (folder, *folder.parents) if not each.exists()]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _outgoing(folder, names)
            _clear_abandoned(folder)
            prefix = f"{_STAGE_PREFIX}{os.getpid()}-"
            with tempfile.TemporaryDirectory(prefix=prefix, dir=folder) as stage:
                new, old = Path(stage, "new"), Path(stage, "old")
                new.mkdir()
                old.mkdir()
                yield new
                # The manifest leaves first and arrives last: while it is there, its set is whole.
                _move_all(
                    [(folder / name, old / name) for name in _outgoing(folder, names)]
                    + [(new / name, folder / name) for name in (*names, MANIFEST_NAME)]
                )
        except BaseException:
            with contextlib.suppress(OSError):
                for each in new_folders:
                    each.rmdir()
            raise


def _outgoing(folder: Path, names: Collection[str]) -> list[str]:
    """The files that the last bake left and that nobody has changed, its manifest first."""
    present = {path.name for path in folder.iterdir()}
    listed = _listed(folder / MANIFEST_NAME) if MANIFEST_NAME in present else {}
    plain = {name for name in present & listed.keys() if (folder / name).is_file()}
    ours = {name for name in plain if digest(folder / name) == listed[name]}
    for name in plain:
        # The editor rewrites import settings, so they go or stay with their audio.
        if name.endswith(IMPORT_SUFFIX):
            audio = name.removesuffix(IMPORT_SUFFIX)
            ours = ours - {name} if audio in present - ours else ours | {name}
    # Some file systems do not tell letter cases apart.
    wanted = {name.casefold() for name in names}
    for name in sorted(present - ours):
        if name.casefold() in wanted:
            cause = "has changed since it was baked" if name in listed else "is not from a bake"
            raise MoodgenError(
                f"cannot replace {folder / name}: it {cause}; move it, or choose another folder"
            )
    return [*present & {MANIFEST_NAME}, *sorted(ours)]


def _listed(path: Path) -> dict[str, str]:
    try:
        earlier = msgspec.json.decode(path.read_bytes(), type=_Earlier)
    except msgspec.DecodeError:
        earlier = None
    if not earlier or earlier.format != FORMAT or not earlier.files:
        raise MoodgenError(
            f"cannot replace {path}: it is not the description of a bake in format {FORMAT};"
            " move it, or choose another folder"
        )
    return {entry.name: entry.sha256 for entry in earlier.files}


def _clear_abandoned(folder: Path) -> None:
    """Remove the unfinished work of bakes that were killed."""
    for stage in folder.glob(f"{_STAGE_PREFIX}*"):
        import psutil

        pid = stage.name.removeprefix(_STAGE_PREFIX).partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(stage, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or undo those that were made."""
    with contextlib.ExitStack() as undoing:
        for source, target in moves:
            undoing.callback(_move_back, source, target)
            source.rename(target)
        undoing.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source) and os.path.lexists(target):
        target.rename(source)
