"""Where a report may be written.

Each file holds a seal, the hash of the rest of itself, which tells an earlier report from a file
that someone made or edited.
"""

import hashlib
import os
import re
from pathlib import Path

from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import PathLike, user_path
from moodgen.formats.saving import checked_destination, replacing, reported
from moodgen.sweeping.manifest import CLIPS

BLANK_SEAL = "moodgen-report-sha256:" + "0" * 64
"""To be put in a file before any user's text. `save_sealed` fills it in."""

_SEAL = re.compile(rb"(?<=moodgen-report-sha256:)[0-9a-f]{64}")
_SEAL_WITHIN_BYTES = 512
_PAGE_SUFFIXES = (".html", ".htm")


def checked_paths(folder: Path, output: PathLike | None) -> tuple[Path, Path]:
    """The page, and the JSON file beside it."""
    page = folder / "report.html" if output is None else user_path(output)
    if page.suffix.lower() not in _PAGE_SUFFIXES:
        raise MoodgenError(f"the output is {str(page)!r}; it must be a file that ends in .html")
    paths = page, page.with_suffix(".json")
    for path in paths:
        with reported(path):
            if _is_inside(path, folder / CLIPS):
                raise MoodgenError(
                    f"cannot write {path}: {folder / CLIPS} is handed to participants,"
                    " and the report gives the clips' conditions; choose another folder"
                )
        checked_destination(path)
        _check_ours(path)
    return paths


def save_sealed(path: Path, contents: bytes) -> None:
    _check_ours(path)
    with replacing(path) as draft:
        draft.write_bytes(_sealed(contents))


def _is_inside(path: Path, folder: Path) -> bool:
    """Whether it is a link there, or what it leads to is there."""
    ends = Path(os.path.realpath(path)), Path(os.path.realpath(path.parent), path.name)
    parents = (parent for end in ends for parent in end.parents)
    return folder.exists() and any(each.exists() and each.samefile(folder) for each in parents)


def _check_ours(path: Path) -> None:
    with reported(path):
        if not path.exists():
            return
        with path.open("rb") as file:
            start = file.read(_SEAL_WITHIN_BYTES)
            contents = start + file.read() if _SEAL.search(start) else b""
    if not contents or contents != _sealed(contents):
        cause = "it has been edited" if contents else "it is not a moodgen report"
        raise MoodgenError(f"will not replace {path}: {cause}; move it, or name another output")


def _sealed(contents: bytes) -> bytes:
    digest = hashlib.sha256(_SEAL.sub(b"", contents, count=1)).hexdigest()
    return _SEAL.sub(digest.encode(), contents, count=1)
