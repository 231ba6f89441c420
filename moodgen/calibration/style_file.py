"""Saving a correction in a style's file, and leaving the rest of that file alone."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import PathLike
from moodgen.core.shipped import PRESETS
from moodgen.formats.saving import checked_destination, replacing
from moodgen.styles.load import style_files
from moodgen.styles.schema import FORMAT, Calibration, Grid

# The table's own lines, as they are written below, and nothing that follows them.
_OLD_TABLE = re.compile(
    r"^\[calibration\]\n(# Written .*\n)?"
    r"((style|model|valence|arousal|metres\S*) =.*\n| *\[[-\d. ,]*\],\n|\]\n)*",
    re.MULTILINE,
)


class StyleFile(NamedTuple):
    path: Path
    kept: str
    """The text that stands before the `[calibration]` table."""

    def save(self, fitted: Calibration) -> None:
        text = (
            f"{self.kept}\n"
            "[calibration]\n# Written by `moodgen calibrate`.\n"
            f'style = "{fitted.style}"\nmodel = "{fitted.model}"\n'
            f"valence = {_grid(fitted.valence)}\narousal = {_grid(fitted.arousal)}\n"
        ) + "".join(
            f'metres."{name}" = [{valence:.2f}, {arousal:.2f}]\n'
            for name, (valence, arousal) in fitted.metres.items()
        )
        with replacing(self.path) as draft:
            draft.write_text(text, encoding="utf-8")


def checked_style_file(style: PathLike, output: PathLike) -> StyleFile:
    """Where a style's correction may go: in its own file, or in a new one that extends it."""
    source, *ancestors = style_files(style)
    destination = checked_destination(output)
    if destination.suffix.lower() != ".toml":
        raise MoodgenError(f"cannot write {destination}: a style's suffix must be .toml")
    if destination.resolve() in (path.resolve() for path in ancestors):
        raise MoodgenError(f"cannot write {destination}: {source} extends it; choose another file")
    in_place = destination.resolve() == source.resolve()
    header = _extending(source, destination)
    if destination.exists() and not in_place and _without_table(destination) != header:
        raise MoodgenError(f"cannot write {destination}: it holds another style; name a new file")
    kept = _without_table(source) if in_place else header
    if in_place and _tables(kept) != tomllib.loads(_text(source)) | {"calibration": None}:
        raise MoodgenError(f"cannot update {source}: its calibration was edited; delete that first")
    return StyleFile(destination, kept)


def _extending(source: Path, destination: Path) -> str:
    built_in = source.parent.resolve() == PRESETS.resolve()
    name = (
        source.stem if built_in else os.path.relpath(source.resolve(), destination.resolve().parent)
    )
    return f"format = {FORMAT}\nextends = {json.dumps(Path(name).as_posix(), ensure_ascii=False)}\n"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") + "\n"


def _without_table(path: Path) -> str:
    return _OLD_TABLE.sub("", _text(path)).rstrip() + "\n"


def _tables(text: str) -> dict[str, object] | None:
    try:
        return {"calibration": None} | tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _grid(values: Grid) -> str:
    rows = (", ".join(f"{value:5.2f}" for value in row) for row in values)
    return "[\n" + "".join(f"    [{row}],\n" for row in rows) + "]"
