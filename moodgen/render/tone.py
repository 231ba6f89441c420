"""The master gain and the brightness filter, which follow control points."""

import bisect
import math

import numpy as np

from moodgen.core.arrays import FloatArray, Samples
from moodgen.render.curves import STEP, ramps

_BRIGHTNESS = (0.0, 0.5, 1.0)
_TREBLE_DB = (-11.0, 0.0, 5.0)
_MAKE_UP_DB = (1.2, 0.0, -1.0)
"""Keeps the loudness of ordinary music about the same."""
_LAGS_AT_44100 = (1, 2, 3, 4, 6, 8)
"""Adding a signal to itself at each lag in turn is a smooth low-pass, 6 dB down at 1.45 kHz."""
_SAMPLES_AT_ONCE = 32_768
"""Few enough to stay in the processor's cache through all the passes."""


class Tone:
    """A linear-phase treble shelf: a blend of the signal with its low-pass, free to move."""

    def __init__(self, *, sample_rate: int, n_rows: int) -> None:
        self._sample_rate = sample_rate
        lags = [round(lag * sample_rate / 44_100) for lag in _LAGS_AT_44100]
        self._lags = [lag for lag in (*lags, sum(lags) % 2) if lag]
        self._reach = sum(self._lags) // 2
        self.delay_frames = math.ceil(self._reach / STEP) * STEP
        self._before: Samples = np.zeros((n_rows, self.delay_frames + self._reach), np.float32)
        self._frame = -self.delay_frames
        self._points: list[tuple[float, float, float]] = []
        self._steady: list[FloatArray | float] = []
        """The gains, once the last point is passed."""

    @property
    def steady(self) -> bool:
        """Nothing will move until the next `steer`."""
        return bool(self._steady)

    def steer(self, at_s: float, gain_db: float, brightness: float) -> None:
        """Add a point, in place of any that come later."""
        now_s = self._frame / self._sample_rate
        if self._points and self._frame > 0:
            # What has sounded stays as it was, so the new line starts from the present value.
            later = [point for point in self._points if now_s < point[0] <= at_s]
            now_db, now_brightness = self._values(np.array([now_s]))[:, 0].tolist()
            self._points = [(now_s, now_db, now_brightness), *later]
            at_s = max(at_s, now_s + STEP / self._sample_rate)
        del self._points[bisect.bisect_right(self._points, (at_s, math.inf)) :]
        self._steady = []
        self._points.append((at_s, gain_db, brightness))

    def process(self, sound: Samples) -> Samples:
        """(rows, frames) in and out, `delay_frames` late."""
        out, curves = np.empty_like(sound), self._curves(sound.shape[1])
        self._frame += sound.shape[1]
        n_steps = _SAMPLES_AT_ONCE // len(sound) // STEP
        for at in range(0, sound.shape[1] // STEP, n_steps):
            gains = [
                c if isinstance(c, float) else ramps(c[at : at + n_steps + 1], STEP) for c in curves
            ]
            frames = slice(at * STEP, (at + n_steps) * STEP)
            self._filter(sound[:, frames], gains, out[:, frames])
        return out

    def _filter(self, sound: Samples, gains: list[Samples | float], out: Samples) -> None:
        n_frames, (direct_gain, low_gain) = sound.shape[1], gains
        joined = np.concatenate([self._before, sound], axis=1)
        self._before = joined[:, n_frames:].copy()
        np.multiply(joined[:, self._reach : self._reach + n_frames], direct_gain, out=out)
        # The rows are filtered end to end. What runs over from one to the next is not used.
        low = joined.ravel()
        for lag in self._lags:
            low = low[lag:] + low[:-lag]
        low = np.ndarray(out.shape, np.float32, low, strides=joined.strides)
        low *= low_gain
        out += low

    def _values(self, times_s: FloatArray) -> FloatArray:
        at_s, *columns = zip(*self._points or [(0.0, 0.0, 0.5)], strict=True)
        return np.array([np.interp(times_s, at_s, column) for column in columns])

    def _curves(self, n_frames: int) -> list[FloatArray | float]:
        """The gains of the signal and of its low-pass at the edge of each step, or one if level."""
        if self._steady:
            return self._steady
        times_s = (self._frame + np.arange(0, n_frames + 1, STEP)) / self._sample_rate
        gain_db, brightness = self._values(times_s)
        del self._points[: max(bisect.bisect_right(self._points, (times_s[-1],)) - 1, 0)]
        gain = 10 ** ((gain_db + np.interp(brightness, _BRIGHTNESS, _MAKE_UP_DB)) / 20)
        treble = 10 ** (np.interp(brightness, _BRIGHTNESS, _TREBLE_DB) / 20)
        curves = gain * treble, gain * (1 - treble) / 2 ** len(self._lags)
        gains = [c if c.min() < c.max() else float(c[0]) for c in curves]
        self._steady = gains if self._points and self._points[-1][0] <= times_s[0] else []
        return gains
