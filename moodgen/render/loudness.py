"""Integrated loudness, after ITU-R BS.1770-4, of sound that arrives in blocks."""

import math
from functools import lru_cache

import numpy as np

from moodgen.core.arrays import FloatArray, Samples

_HOP_S = 0.1
_HOPS_IN_WINDOW = 4
_OFFSET_DB = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET_DB) / 10)
_RELATIVE_GATE = 0.1
_K_FILTER_RATE = 48_000
_K_FILTERS = (
    (
        (1.53512485958697, -2.69169618940638, 1.19839281085285),
        (1, -1.69065929318241, 0.73248077421585),
    ),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)


class LoudnessMeter:
    """K-weighting is applied to the spectrum of each 100 ms, so no recursive filter is needed."""

    def __init__(self, sample_rate: int) -> None:
        self._hop = round(_HOP_S * sample_rate)
        self._weights = _part_weights(sample_rate, self._hop)
        self._waiting: Samples = np.zeros((2, 0), np.float32)
        self._powers: list[FloatArray] = [np.zeros(0)]

    def add(self, block: Samples) -> None:
        """Take in stereo of shape (frames, 2)."""
        sound = np.concatenate([self._waiting, block.T], axis=1)
        used = sound.shape[1] // self._hop * self._hop
        self._waiting = sound[:, used:]
        hops = np.ascontiguousarray(sound[:, :used]).reshape(2, -1, self._hop)
        parts = np.fft.rfft(hops, norm="forward").view(np.float32)
        parts *= parts
        parts *= self._weights
        self._powers.append(parts.sum(axis=2).sum(axis=0, dtype=np.float64))

    @property
    def lufs(self) -> float:
        """Of everything so far; −inf for silence, or for less than 400 ms."""
        hops = np.concatenate(self._powers)
        if len(hops) < _HOPS_IN_WINDOW:
            return -math.inf
        windows = np.lib.stride_tricks.sliding_window_view(hops, _HOPS_IN_WINDOW).mean(axis=1)
        windows = windows[windows > _ABSOLUTE_GATE]
        if not windows.size:
            return -math.inf
        gated = windows[windows > _RELATIVE_GATE * windows.mean()]
        return _OFFSET_DB + 10 * math.log10(gated.mean())


@lru_cache(maxsize=8)
def _part_weights(sample_rate: int, n_frames: int) -> Samples:
    """What the squared real and imaginary parts of each bin add to the weighted mean square."""
    hz = np.minimum(np.fft.rfftfreq(n_frames, 1 / sample_rate), _K_FILTER_RATE / 2)
    z = np.exp(2j * np.pi * hz / _K_FILTER_RATE)
    power = np.full(len(hz), 2.0)
    for numerator, denominator in _K_FILTERS:
        power *= np.abs(np.polyval(numerator, z) / np.polyval(denominator, z)) ** 2
    return np.repeat(power, 2).astype(np.float32)
