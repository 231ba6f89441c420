"""How a user's own model listens."""

import numpy as np

from moodgen.analysis.listener import CURVE_WINDOW_S, Verdict, on_plane
from moodgen.analysis.music import Music
from moodgen.core.arrays import BoolArray, FloatArray
from moodgen.core.mood import Mood
from moodgen.learn.schemes import SCHEMES
from moodgen.learn.trained import TrainedModel


class TrainedListener:
    """A model of segments hears the music a segment at a time, as it was taught, and averages."""

    def __init__(self, model: TrainedModel) -> None:
        self._model = model
        self.window_s = model.card.window_s or CURVE_WINDOW_S

    def passages(self, music: Music) -> FloatArray:
        if not self._model.card.window_s:
            return music.measure(self._model.features)[None]
        edges_s = np.linspace(0, music.seconds, max(round(music.seconds / self.window_s), 1) + 1)
        return music.measure_spans(self._model.features, edges_s[:-1], edges_s[1:])

    def verdict(self, rows: FloatArray, seconds: float) -> Verdict:
        model, card = self._model, self._model.card
        mean, error = model.moods(rows).mean(axis=0, keepdims=True), np.array([card.error])
        sd = np.minimum(error * max(model.strangeness(rows).mean(), 1), np.maximum(error, 1))
        (mood,), (sd,) = on_plane(mean, sd, seconds)
        if card.places:
            return Verdict(mood, sd, card.classes[model.shares(rows).mean(axis=0).argmax()])
        rated = mean * card.unit + card.centre
        label = card.classes[SCHEMES[card.scheme].nearest(rated)[0]] if card.scheme else None
        ratings = dict(zip(Mood._fields, model.on_scale(rated)[0].tolist(), strict=True))
        return Verdict(mood, sd, label, ratings)

    def moods(self, rows: FloatArray) -> FloatArray:
        mean = self._model.moods(rows)
        return on_plane(mean, np.zeros_like(mean), np.inf)[0]

    def effects(self, row: FloatArray) -> tuple[FloatArray, BoolArray]:
        """A feature's effect is what the prediction loses when that feature alone is unknown."""
        moods = self._model.moods(np.vstack([row, np.where(np.eye(len(row)), np.nan, row)]))
        effects = np.where(np.isnan(row)[:, None], 0, moods[0] - moods[1:])
        return effects, np.column_stack([row > self._model.middle_row] * 2)
