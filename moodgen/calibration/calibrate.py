"""Closing the loop for a style: sweep it, analyse it, and store the correction."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from moodgen.analysis.builtin import built_in_model
from moodgen.calibration.probe import grid_moods, probe
from moodgen.calibration.warp import fit_warp, metre_leanings
from moodgen.core.arrays import FloatArray
from moodgen.core.errors import MoodgenError, checked_integer
from moodgen.core.filenames import PathLike
from moodgen.core.progress import Progress
from moodgen.core.shipped import PRESETS
from moodgen.engine.request import drawn_metre
from moodgen.formats.saving import checked_destination, replacing
from moodgen.learn.loading import load_model
from moodgen.styles.load import load_style, style_files
from moodgen.styles.schema import FORMAT

_SWEPT_SIDE = 13
# Far above the seeds that are drawn for pieces, so that any later check is on fresh ones.
_FIRST_SEED = 2**40
# The table's own lines, as they are written below, and nothing that follows them.
_OLD_TABLE = re.compile(
    r"^\[calibration\]\n(# Written .*\n)?"
    r"((style|model|valence|arousal|metres\S*) =.*\n| *\[[-\d. ,]*\],\n|\]\n)*",
    re.MULTILINE,
)


class Reach(NamedTuple):
    """The lowest and highest mean readings along the middle of each axis."""

    valence: tuple[float, float]
    arousal: tuple[float, float]


def calibrate(
    style: PathLike,
    output: PathLike,
    *,
    seeds: int = 12,
    model: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Reach:
    """Fit a style's correction, and save a style that has it.

    If `output` is the style's own file, only its `[calibration]` table is rewritten. Otherwise
    `output` is a new style that extends it. `seeds` clips are analysed at each of 169 moods.
    """
    loaded = load_style(style)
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
    n_seeds = checked_integer("seeds", seeds, 1, 1000)
    listener = built_in_model("symbolic") if model is None else load_model(model)

    moods = [mood for mood in grid_moods(_SWEPT_SIDE) for _ in range(n_seeds)]
    clips = [(mood, _FIRST_SEED + place) for place, mood in enumerate(moods)]
    readings = probe(source, clips, calibrated=False, model=listener, jobs=jobs, progress=progress)
    metres = np.array([str(drawn_metre(loaded, seed)) for _, seed in clips])
    leanings = metre_leanings(readings.reshape(-1, n_seeds, 2), metres.reshape(-1, n_seeds))
    readings -= [leanings[metre] for metre in metres]
    response = readings.reshape(_SWEPT_SIDE, _SWEPT_SIDE, n_seeds, 2).mean(axis=2)
    warp = fit_warp(response)
    text = (
        f"{kept}\n"
        "[calibration]\n# Written by `moodgen calibrate`.\n"
        f'style = "{loaded.fingerprint}"\nmodel = "{listener.fingerprint}"\n'
        f"valence = {_grid(warp[..., 0])}\narousal = {_grid(warp[..., 1])}\n"
    ) + "".join(
        f'metres."{name}" = [{valence:.2f}, {arousal:.2f}]\n'
        for name, (valence, arousal) in leanings.items()
    )
    with replacing(destination) as draft:
        draft.write_text(text, encoding="utf-8")
    middle = slice(_SWEPT_SIDE // 2 - 1, _SWEPT_SIDE // 2 + 2)
    across, down = response[middle, :, 0].mean(axis=0), response[:, middle, 1].mean(axis=1)
    return Reach(*((float(line.min()), float(line.max())) for line in (across, down)))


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


def _grid(values: FloatArray) -> str:
    rows = (", ".join(f"{value:5.2f}" for value in row) for row in np.asarray(values))
    return "[\n" + "".join(f"    [{row}],\n" for row in rows) + "]"
