"""From a file or notes to an `Analysis`."""

import os

from moodgen.analysis.builtin import built_in_model
from moodgen.analysis.result import Analysis
from moodgen.analysis.sources import Source, music_of, name_of
from moodgen.core.errors import MoodgenError
from moodgen.learn.loading import AnyModel, load_model
from moodgen.learn.model import Model

__all__ = ["Source", "analyse", "checked_model"]


def analyse(
    source: Source,
    *,
    model: AnyModel | str | os.PathLike[str] | None = None,
    sample_rate: float | None = None,
    melody: "Source | None" = None,
) -> Analysis:
    """Predict the mood that listeners would hear in a piece, a PrettyMIDI or a file.

    A file may be MIDI, MusicXML, ABC, kern or a recording, and is recognised by its content.
    With `sample_rate`, the source is an array of samples: (frames,) or (frames, channels).
    `model` replaces the built-in one; a piece is rendered if the model reads audio. `melody` is
    for a model that was trained on recordings paired with their melodies.
    """
    chosen = None if model is None else checked_model(model)
    kind = chosen.kind if chosen else None
    if melody is not None and kind != "paired":
        raise MoodgenError("a melody is only for a model trained on recordings with their melodies")
    name = name_of(source, sample_rate)
    music = music_of(source, kind=kind, melody=melody, sample_rate=sample_rate)
    chosen = chosen or built_in_model(music.kind)
    if chosen.kind != music.kind:
        wanted = "recordings with their melodies" if kind == "paired" else f"{kind} music"
        raise MoodgenError(f"{name} is {music.kind}, but the model is for {wanted}")
    return Analysis(music, chosen, name=name)


def checked_model(model: object) -> AnyModel:
    """A model that can hear music, opened if it is a path."""
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if isinstance(model, Model):
        return model
    from moodgen.learn.trained import TrainedModel

    if not isinstance(model, TrainedModel):
        raise MoodgenError(f"model is {model!r}; it must be a model, or the path of a model file")
    if model.kind == "table":
        raise MoodgenError(
            f"the model reads columns that moodgen did not measure, such as {model.features[0]!r}; "
            "train it on files, or call its predict(rows) from Python"
        )
    return model
