"""Measuring stereo sound, and finding the gain that brings it to a loudness."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError
from moodgen.render.curves import STEP, db_to_gain, interpolator
from moodgen.render.limiter import CEILING_DB, OVERSHOOT_DB, Limiter
from moodgen.render.loudness import LoudnessMeter, k_response

LUFS_RANGE = (-50.0, -6.0)

_CLOSE_LU, _PROMISED_LU = 0.1, 0.2
_MOST_PASSES = 8
_MOST_LIMITING_DB = 24.0
_PHASES, _TAPS, _KAISER_BETA = 4, 24, 5.0
_SPAN, _SPANS_AT_ONCE = 512, 128
_HOPS_AT_ONCE = 16


class _MixMeter(LoudnessMeter):
    """Weighs each 100 ms by its own spectrum, in a third of the time of filtering it.

    That would misjudge a lone bass note, but on music the two agree within 0.01 LU.
    """

    def __init__(self, sample_rate: int) -> None:
        super().__init__(sample_rate)
        self._weights = np.repeat(np.abs(k_response(sample_rate, self._hop)) ** 2, 2)
        self._weights *= 2 / self._hop
        self._left_over: Samples = np.zeros((0, 2), np.float32)

    def add(self, block: Samples) -> None:
        block = np.concatenate([self._left_over, block]) if len(self._left_over) else block
        n_whole = len(block) - len(block) % self._hop
        hops, self._left_over = block[:n_whole].reshape(-1, self._hop, 2), block[n_whole:]
        for start in range(0, len(hops), _HOPS_AT_ONCE):
            sides = np.ascontiguousarray(hops[start : start + _HOPS_AT_ONCE].swapaxes(1, 2))
            parts = np.fft.rfft(sides, norm="ortho").view(np.float32)
            np.multiply(np.square(parts, out=parts), self._weights, out=parts)
            self._powers.append(parts.sum(axis=(1, 2)).astype(np.float64))


def loudness(blocks: Iterable[Samples], sample_rate: int) -> float:
    """Integrated loudness in LUFS, or −inf for silence."""
    meter = _MixMeter(sample_rate)
    for block in blocks:
        meter.add(block)
    # Meters differ over whether a last, partly filled window counts, which in a very short clip
    # is worth 0.6 LU. This aims between the two readings.
    lufs = meter.lufs
    meter.add(np.zeros((sample_rate // 20, 2), np.float32))
    return (lufs + meter.lufs) / 2


def true_peak_db(samples: Samples) -> float:
    """The highest point of the wave, between samples too (ITU-R BS.1770); −inf for silence."""
    flat = samples.reshape(-1)
    starts = np.arange(0, len(flat), _SPAN)
    heights = np.maximum(np.maximum.reduceat(flat, starts), -np.minimum.reduceat(flat, starts))
    if not (peak := float(heights.max())):
        return -math.inf
    near = peak * db_to_gain(-OVERSHOOT_DB)
    taps = interpolator(_PHASES, _TAPS, _KAISER_BETA)[1:].T
    lags = 2 * np.arange(-_TAPS // 2, _TAPS // 2 + 1)
    starts = starts[heights > near]
    for first in range(0, len(starts), _SPANS_AT_ONCE):
        places = (starts[first : first + _SPANS_AT_ONCE, None] + np.arange(_SPAN)).ravel()
        places = places[np.abs(flat.take(places, mode="clip")) > near]
        before, here, after = (flat.take(places + lag, mode="clip") for lag in (-2, 0, 2))
        # A wave can rise between its samples only as far as it bends.
        places = places[np.abs(here) + np.abs(before - 2 * here + after) / 2 >= peak]
        around = places[:, None] + lags
        spans = flat.take(around, mode="clip") * ((around >= 0) & (around < len(flat)))
        for span in (spans[:, 1:], spans[:, :-1]):
            peak = float(np.abs(span @ taps).max(initial=peak))
    return 20 * math.log10(peak)


def limited(samples: Samples, sample_rate: int) -> Samples:
    """The whole of a sound, as the renderer's limiter would leave it."""
    limiter = Limiter(sample_rate=sample_rate, n_rows=2)
    n_frames, delay = len(samples), limiter.delay_frames
    sides = np.zeros((2, n_frames + -n_frames % STEP + delay), np.float32)
    sides[:, :n_frames] = samples.T
    out = np.empty_like(samples)
    out[:, 0], out[:, 1] = limiter.process(sides)[:, delay : delay + n_frames]
    return out


def find_trim(
    target: float, render: Callable[[float], Iterable[Samples]], sample_rate: int, trim_db: float
) -> tuple[float, float]:
    """The gain that reaches `target`, and the loudness that it gives.

    The search starts at `trim_db`, and goes by the secant method where the limiter works.
    """
    slope, most_db = 1.0, math.inf
    tried: list[tuple[float, float]] = []
    for _ in range(_MOST_PASSES):
        lufs, peak = _measured(render(trim_db), sample_rate)
        if lufs == -math.inf:
            raise MoodgenError(f"lufs is {target:g}, but this piece is silent; omit it")
        short_db = target - lufs
        unlimited = peak * db_to_gain(max(short_db, 0)) < db_to_gain(CEILING_DB - OVERSHOOT_DB)
        if unlimited and lufs > LUFS_RANGE[0]:
            return trim_db + short_db, target
        if abs(short_db) < _CLOSE_LU:
            return trim_db, lufs
        if tried:
            slope = min(max((lufs - tried[-1][1]) / (trim_db - tried[-1][0]), 0.05), 1.0)
        else:
            most_db = trim_db + CEILING_DB - 20 * math.log10(peak) + _MOST_LIMITING_DB
        tried.append((trim_db, lufs))
        if trim_db == most_db and short_db > 0:
            break
        trim_db = min(trim_db + short_db / slope, most_db)
    trim_db, lufs = min(tried, key=lambda each: abs(each[1] - target))
    if abs(lufs - target) > _PROMISED_LU:
        raise MoodgenError(
            f"lufs is {target:g}, but this piece reaches only {lufs:.1f} with its peaks "
            f"under -1 dBTP; choose {math.floor(lufs)} or lower"
        )
    return trim_db, lufs


def _measured(blocks: Iterable[Samples], sample_rate: int) -> tuple[float, float]:
    """The loudness, and the highest sample."""
    peak = 0.0

    def watched(block: Samples) -> Samples:
        nonlocal peak
        peak = max(peak, block.max(), -block.min())
        return block

    return loudness(map(watched, blocks), sample_rate), peak
