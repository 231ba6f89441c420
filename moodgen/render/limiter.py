"""A look-ahead limiter that holds the true peak under a ceiling, and otherwise does nothing."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from moodgen.core.arrays import FloatArray, Samples
from moodgen.render.curves import STEP, db_to_gain, interpolator, ramps

CEILING_DB = -1.5
"""Half a decibel under the promise, for meters that interpolate differently."""
OVERSHOOT_DB = 4.0
"""Peaks between samples are looked for wherever a sample comes this close to the ceiling."""
RECOVERY_DB_PER_S = 30.0

_ATTACK_S = 0.005
_PHASES, _TAPS = 4, 24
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

    def process(self, sound: Samples) -> Samples:
        """(rows, frames) in and out, `delay_frames` late."""
        n_frames = sound.shape[1]
        joined = np.concatenate([self._before, sound], axis=1)
        self._before = joined[:, n_frames:].copy()
        out, ahead = joined[:, :n_frames], joined[:, -n_frames - 2 * STEP :]
        if len(ahead) > 2:
            ahead = ahead.reshape(-1, 2, ahead.shape[1]).sum(axis=0)
        if max(ahead.max(), -ahead.min()) > _NEAR:
            excess_db = _excess_db(ahead)
        else:
            excess_db = np.zeros(n_frames // STEP)
        if excess_db.any() or self._cuts_db.any():
            out *= ramps(10 ** (self._smoothed(excess_db) / -20), STEP)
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
    peaks = np.abs(sound[:, STEP:-STEP]).reshape(2, -1, STEP).max(axis=2)
    sides, steps = np.nonzero(peaks > _NEAR)
    spans = sliding_window_view(sound, STEP + _TAPS, axis=1)
    near = spans[sides, (steps + 1) * STEP - _TAPS // 2]
    flat = np.append(near, np.zeros(_TAPS + 8, np.float32))
    for taps in interpolator(_PHASES, _TAPS)[1:]:
        # Eight taps at a time stay on numpy's quick path.
        between = sum(
            np.correlate(flat[at:], taps[at : at + 8])[: near.size] for at in range(0, _TAPS, 8)
        )
        highest = np.abs(between).reshape(near.shape)[:, : STEP + 1].max(axis=1)
        peaks[sides, steps] = np.maximum(peaks[sides, steps], highest)
    over = np.maximum(peaks.max(axis=0) / db_to_gain(CEILING_DB), 1, dtype=np.float64)
    return np.asarray(20 * np.log10(over))
