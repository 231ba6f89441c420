"""Clips cut from a longer piece, so that every tempo plays the same notes."""

import math
from dataclasses import replace

import numpy as np

from moodgen.core.cues import CUE_RANGES, Cues
from moodgen.core.score import Score
from moodgen.engine.level import default_lufs
from moodgen.engine.request import Request
from moodgen.engine.timeline import Timeline

_SPARE_BARS = 4
"""These hold the piece's cadence and its slowing, which no excerpt should reach."""
_SHORTEST_S = 0.01


def lengthened(request: Request, seconds: float, *, any_tempo: bool) -> Request:
    """The request, in enough bars to outlast `seconds` at its own tempo or at any."""
    timeline = Timeline(request, request.path)
    tempo_bpm = CUE_RANGES["tempo_bpm"][1] if any_tempo else timeline.heard_at(0).tempo_bpm
    n_bars = math.ceil(seconds * tempo_bpm / 60 / request.metre.beats) + _SPARE_BARS
    # Whole phrases have no introduction, unless the piece is long.
    return replace(request, seconds=None, n_bars=n_bars + -n_bars % 4)


def opening(score: Score, seconds: float, cues: Cues) -> Score:
    """The first `seconds` of a score, at the loudness that a short clip of these cues has."""
    notes = score.notes[score.notes.onset_s < seconds - _SHORTEST_S]
    n_bars = int(np.searchsorted(score.bar_times_s, seconds))
    n_beats = n_bars * score.metre.beats
    return replace(
        score,
        notes=replace(notes, length_s=np.minimum(notes.length_s, seconds - notes.onset_s)),
        beat_times_s=score.beat_times_s[: n_beats + 1],
        gain_db=score.gain_db[: n_beats + 1],
        brightness=score.brightness[: n_beats + 1],
        sections=tuple(each for each in score.sections if each.first_bar < n_bars),
        keys=tuple(each for each in score.keys if each.bar < n_bars),
        chords=tuple(each for each in score.chords if each.beat < n_beats),
        seconds=seconds,
        ending=None,
        lufs=default_lufs(cues),
    )
