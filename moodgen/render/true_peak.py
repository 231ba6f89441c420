"""The height of a wave between its samples, after ITU-R BS.1770."""

import math

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.render.curves import QUICK_TAPS, STEP, db_to_gain, interpolator

OVERSHOOT_DB = 4.0
"""Peaks between samples are looked for wherever a sample comes this close to a level."""
TAPS = 24
"""The interpolator's length."""

_PHASES, _KAISER_BETA = 4, 5.0
_SPAN, _SPANS_AT_ONCE = 512, 128


def true_peak_db(samples: Samples) -> float:
    """The highest point of stereo of shape (frames, 2); −inf for silence."""
    flat = samples.reshape(-1)
    starts = np.arange(0, len(flat), _SPAN)
    heights = np.maximum(np.maximum.reduceat(flat, starts), -np.minimum.reduceat(flat, starts))
    if not (peak := float(heights.max())):
        return -math.inf
    near = peak * db_to_gain(-OVERSHOOT_DB)
    taps = interpolator(_PHASES, TAPS, _KAISER_BETA)[1:].T
    lags = 2 * np.arange(-TAPS // 2, TAPS // 2 + 1)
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


def step_peaks(spans: Samples) -> Samples:
    """The highest point of each step, given with half the interpolator's length on either side."""
    flat = np.append(spans, np.zeros(TAPS + QUICK_TAPS, np.float32))
    highest = np.abs(flat[TAPS // 2 - 1 :][: spans.size])
    for taps in interpolator(_PHASES, TAPS, _KAISER_BETA)[1:]:
        between = sum(
            np.correlate(flat[at:], taps[at : at + QUICK_TAPS])[: spans.size]
            for at in range(0, TAPS, QUICK_TAPS)
        )
        np.maximum(highest, np.abs(between), out=highest)
    return np.asarray(highest.reshape(spans.shape)[:, : STEP + 1].max(axis=1))
