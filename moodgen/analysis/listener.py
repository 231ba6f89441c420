"""How a model's predictions become a mood, its uncertainty and its explanation."""

from typing import NamedTuple, Protocol

import numpy as np

from moodgen.analysis.music import Music
from moodgen.core.arrays import BoolArray, FloatArray
from moodgen.learn.loading import AnyModel
from moodgen.learn.model import Model, Prediction

CURVE_WINDOW_S = 10.0
_LINEAR_UP_TO = 0.8
_FULL_HEARING_S, _GLIMPSE_S = 40.0, 5.0


class Verdict(NamedTuple):
    mean: FloatArray
    sd: FloatArray
    label: str | None = None
    ratings: dict[str, float] | None = None


class Listener(Protocol):
    """Rows are (passages, features), and moods are (passages, 2)."""

    window_s: float
    """The length of the curve's passages."""

    def passages(self, music: Music) -> FloatArray:
        """The rows from which the whole is judged."""

    def verdict(self, rows: FloatArray, seconds: float) -> Verdict: ...

    def moods(self, rows: FloatArray) -> FloatArray: ...

    def effects(self, row: FloatArray) -> tuple[FloatArray, BoolArray]:
        """(features, 2): each feature's effect, and whether it comes of a high value."""


def listener_for(model: AnyModel) -> Listener:
    if isinstance(model, Model):
        return _Additive(model)
    from moodgen.analysis.trained import TrainedListener

    return TrainedListener(model)


class _Additive:
    window_s = CURVE_WINDOW_S

    def __init__(self, model: Model) -> None:
        self._model = model

    def passages(self, music: Music) -> FloatArray:
        return music.measure(self._model.features)[None]

    def verdict(self, rows: FloatArray, seconds: float) -> Verdict:
        mean, sd, _ = heard(self._model, rows, seconds)
        return Verdict(mean[0], sd[0])

    def moods(self, rows: FloatArray) -> FloatArray:
        return heard(self._model, rows, self.window_s).mean

    def effects(self, row: FloatArray) -> tuple[FloatArray, BoolArray]:
        effects = self._model.predict(row[None]).contributions[0]
        rises = [[heights[-1] > heights[0] for heights in curves] for curves in self._model.effects]
        return effects, (effects > 0) == rises


def heard(model: Model, rows: FloatArray, seconds: FloatArray | float) -> Prediction:
    """The model's prediction for passages of these lengths, on the mood plane."""
    mean, sd, contributions = model.predict(rows)
    return Prediction(*on_plane(mean, sd, seconds), contributions)


def on_plane(
    mean: FloatArray, sd: FloatArray, seconds: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """A mean and its uncertainty, each (passages, 2), as they are reported.

    Beyond ±0.8 the mean bends towards ±1, which keeps its order. Passages under 40 s tell
    less, and get a wider uncertainty. Under 5 s the mean also shrinks toward the centre.
    """
    mean = mean * np.reshape(np.minimum(seconds / _GLIMPSE_S, 1), (-1, 1)) ** 0.5
    inner, room = np.clip(mean, -_LINEAR_UP_TO, _LINEAR_UP_TO), 1 - _LINEAR_UP_TO
    excess = (mean - inner) / room
    brevity = _FULL_HEARING_S / np.clip(seconds, 0.01, _FULL_HEARING_S)
    widened = np.minimum(sd * np.reshape(brevity, (-1, 1)) ** 0.25, np.maximum(sd, 1))
    return inner + room * excess / np.hypot(1, excess), widened
