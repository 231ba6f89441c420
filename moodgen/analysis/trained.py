"""What a user's own model heard."""

import numpy as np

from moodgen.analysis.music import Music
from moodgen.analysis.result import Analysis, on_plane
from moodgen.core.arrays import BoolArray, FloatArray
from moodgen.core.errors import MoodgenError
from moodgen.learn.schemes import SCHEMES
from moodgen.learn.trained import TrainedModel


class TrainedAnalysis(Analysis):
    """An `Analysis` by a trained model.

    A model of segments hears the music a segment at a time, as it was taught to, and averages.
    """

    def __init__(self, music: Music, model: TrainedModel, *, name: str) -> None:
        self._trained, card = model, model.card
        if card.window_s:
            self._window_s = card.window_s
        super().__init__(music, model, name=name)
        if card.places:
            self.label = card.classes[model.shares(self._rows).mean(axis=0).argmax()]
            return
        rated = model.moods(self._rows).mean(axis=0) * card.unit + card.centre
        valence, arousal = model.on_scale(rated).tolist()
        self.ratings = {"valence": valence, "arousal": arousal}
        if card.scheme:
            scheme = SCHEMES[card.scheme]
            self.label = scheme.names[scheme.nearest(rated[None])[0]]

    def _measured(self) -> FloatArray:
        if absent := [name for name in self._trained.features if name not in self._music.registry]:
            raise MoodgenError(f"the model uses {absent[0]!r}, which needs a later moodgen")
        if not self._trained.card.window_s:
            return super()._measured()
        seconds = self._music.seconds
        edges_s = np.linspace(0, seconds, max(round(seconds / self._window_s), 1) + 1)
        return self._music.measure_spans(self._trained.features, edges_s[:-1], edges_s[1:])

    def _whole(self) -> tuple[FloatArray, FloatArray]:
        strangeness = self._trained.strangeness(self._rows).mean()
        error = np.array(self._trained.card.error)
        sd = np.minimum(error * max(strangeness, 1), np.maximum(error, 1))
        mean = self._trained.moods(self._rows).mean(axis=0)
        return on_plane(mean[None], sd[None], self._music.seconds)

    def _moods(self, rows: FloatArray) -> FloatArray:
        mean = self._trained.moods(rows)
        return on_plane(mean, np.zeros_like(mean), np.inf)[0]

    def _effects(self) -> tuple[FloatArray, BoolArray]:
        """A feature's effect is what the prediction loses when that feature alone is average."""
        mean = self._trained.mean_row
        rows = np.where(np.eye(len(mean), dtype=bool), mean, self._values)
        moods = self._trained.moods(np.vstack([self._values, rows]))
        effects = np.where(np.isnan(self._values)[:, None], 0, moods[0] - moods[1:])
        return effects, np.column_stack([self._values > mean] * 2)
