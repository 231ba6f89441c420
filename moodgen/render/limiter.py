"""A look-ahead limiter that holds the true peak under a ceiling, and otherwise does nothing."""

import math

import numpy as np

from moodgen.core.arrays import FloatArray, Samples
from moodgen.render.curves import STEP, db_to_gain, peak, ramps
from moodgen.render.true_peak import OVERSHOOT_DB, TAPS, step_peaks

CEILING_DB = -1.5
"""Half a decibel under the promise, for meters that interpolate differently."""
RECOVERY_DB_PER_S = 30.0

_ATTACK_S = 0.005
_CEILING = db_to_gain(CEILING_DB)
_NEAR = db_to_gain(CEILING_DB - OVERSHOOT_DB)


class Limiter:
    """One gain for all rows, decided by their sum: rows are the left and right of each stem."""

    def __init__(self, *, sample_rate: int, n_rows: int) -> None:
        self._attack = math.ceil(_ATTACK_S * sample_rate / STEP)
        self._recovery_db = RECOVERY_DB_PER_S * STEP / sample_rate
        # A step's peak is known a step late, and its cut must be complete when it begins.
        self.delay_frames = (self._attack + 2) * STEP
        self._before: Samples = np.zeros((n_rows, self.delay_frames), np.float32)
        self._cuts_db: FloatArray = np.zeros(2 * self._attack + 1)
        self._cutting = False

    def process(self, sound: Samples) -> Samples:
        """(rows, frames) in and out, `delay_frames` late."""
        n_frames = sound.shape[1]
        joined = np.concatenate([self._before, sound], axis=1)
        self._before = joined[:, n_frames:].copy()
        out, ahead = joined[:, :n_frames], joined[:, -n_frames - 2 * STEP :]
        if len(ahead) > 2:
            ahead = ahead.reshape(-1, 2, ahead.shape[1]).sum(axis=0)
        if self._cutting or peak(ahead) > _NEAR:
            excess_db = _excess_db(ahead)
            if self._cutting or excess_db.any():
                out *= ramps(10 ** (self._smoothed(excess_db) / -20), STEP)
                self._cutting = bool(self._cuts_db.any())
        return out

    def _smoothed(self, excess_db: FloatArray) -> FloatArray:
        """The cut at the edges of the steps that go out, never less than a step's excess."""
        recovered = self._recovery_db * np.arange(1, len(excess_db) + 1)
        highest = np.maximum(np.maximum.accumulate(excess_db + recovered), self._cuts_db[-1])
        cuts_db = np.concatenate([self._cuts_db, highest - recovered])
        self._cuts_db = cuts_db[len(excess_db) :]
        n_held, n_edges = len(cuts_db) - self._attack - 1, len(excess_db) + 1
        held = np.max([cuts_db[at : at + n_held] for at in range(self._attack + 2)], axis=0)
        return np.asarray(np.mean([held[at : at + n_edges] for at in range(self._attack)], axis=0))


def _excess_db(sound: Samples) -> FloatArray:
    """How far the true peak of each step of stereo is over the ceiling, but for the outer two."""
    excess_db = np.zeros(sound.shape[1] // STEP - 2)
    for side in sound:
        if peak(side) <= _NEAR:
            continue
        steps = np.flatnonzero((np.abs(side[STEP:-STEP]) > _NEAR).reshape(-1, STEP).any(axis=1))
        spans = side[STEP - TAPS // 2 + STEP * steps[:, None] + np.arange(STEP + TAPS)]
        # A wave can rise between its samples only as far as it bends.
        bends = np.abs(np.diff(spans, 2)).max(axis=1)
        suspect = np.abs(spans).max(axis=1) + bends / 2 > _CEILING
        if suspect.any():
            steps, over = steps[suspect], step_peaks(spans[suspect]) / _CEILING
            excess_db[steps] = np.maximum(excess_db[steps], 20 * np.log10(over))
    return excess_db
