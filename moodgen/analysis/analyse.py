"""From a file or notes to an `Analysis`."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

from moodgen.analysis import symbolic
from moodgen.analysis.builtin import built_in_model
from moodgen.analysis.music import Music
from moodgen.analysis.result import Analysis
from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import user_path
from moodgen.core.notes import Notes
from moodgen.formats.midi_read import notes_from_midi
from moodgen.learn.model import Model

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI


class HasMidi(Protocol):
    def midi_bytes(self) -> bytes: ...


Source: TypeAlias = "str | os.PathLike[str] | Notes | HasMidi | PrettyMIDI | Samples"


def analyse(
    source: Source,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    sample_rate: float | None = None,
) -> Analysis:
    """Predict the mood that listeners would hear in a piece, a PrettyMIDI or a file.

    A file may be MIDI, MusicXML, ABC, kern or a recording, and is recognised by its content.
    With `sample_rate`, the source is an array of samples: (frames,) or (frames, channels).
    `model` replaces the built-in model for that kind of music.
    """
    if isinstance(model, str | os.PathLike):
        model = Model.load(model)
    elif not isinstance(model, Model | None):
        raise MoodgenError(f"model is {model!r}; it must be the path of a model file")
    if isinstance(source, str | os.PathLike):
        name, music = os.fspath(source), _read(user_path(source))
    elif sample_rate is not None:
        from moodgen.analysis import audio

        name, music = "the audio", audio.from_samples(np.asarray(source), sample_rate)
    else:
        name = "the music"
        music = symbolic.SymbolicMusic(_notes(source), name=name)
    model = model or built_in_model(music.kind)
    if model.kind != music.kind:
        raise MoodgenError(f"{name} is {music.kind}, but the model is for {model.kind} music")
    return Analysis(music, model, name=name)


def _read(path: Path) -> Music:
    # Opening a pipe or a device could wait for ever.
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110  It never raises.
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise MoodgenError(f"cannot read {path}: it is {what}")
    if symbolic.is_symbolic(path):
        return symbolic.read(path)
    from moodgen.analysis import audio

    return audio.read(path)


def _notes(source: object) -> Notes:
    if isinstance(source, Notes):
        return source
    if hasattr(source, "midi_bytes"):
        return notes_from_midi(source.midi_bytes())
    if hasattr(source, "instruments") and hasattr(source, "write"):
        saved = io.BytesIO()
        source.write(saved)
        return notes_from_midi(saved.getvalue())
    raise MoodgenError(
        f"cannot analyse a value of type {type(source).__name__}; "
        "give a piece, a PrettyMIDI, the path of a file, or samples and their sample_rate"
    )
