"""Playing what is written: time, touch, length and pedal."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from moodgen.compose.accompaniment import Written
from moodgen.compose.arrangement import Bar
from moodgen.compose.brief import Brief
from moodgen.compose.dice import Dice
from moodgen.core.instruments import instrument_for
from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.core.notes import ROLES, Note
from moodgen.styles.schema import Feel, Part, Style

SHORTEST_S = 0.04

_LONGEST_DELAY_S = 0.9
_ROLL_S = 0.014
_SWELLS_FROM_S = 0.8
_QUICK_S = 0.3
_METRIC_ACCENT = (-1.0, -0.6, 0.0, 0.3, 0.8)


class Sounding(NamedTuple):
    """A note that has begun and not yet ended."""

    number: int
    key: tuple[int, int, int]
    """Part, program and pitch."""
    end_beats: float | None
    """None for a note of the last chord, which rings until the piece is over."""
    earliest_end_s: float


class Performer(Struct):
    """The clock and the notes still held."""

    beat: int = 0
    clock_s: float = 0.0
    """Time as the metronome has it. Rubato always comes back to it at the end of a phrase."""
    delay_s: float = 0.0
    n_notes: int = 0
    sounding: list[Sounding] = []


class Played(NamedTuple):
    start_s: float
    end_s: float
    started: list[Note]
    """Of infinite length, and numbered from 0 through the whole piece in this order."""
    ended: list[tuple[int, float]]
    """The number of each note that ends in this beat, and when."""


def velocity_for(dynamics: float) -> float:
    """The velocity around which a dynamic is played."""
    return 44 + 56 * dynamics


def perform_beat(
    performer: Performer,
    style: Style,
    brief: Brief,
    bar: Bar,
    notes: Sequence[Written],
    *,
    lift: float,
    strict_bpm: float | None,
) -> Played:
    """Play the notes of the next beat, and move the clock on."""
    metre, cues, feel = brief.metre, bar.cues, style.feel
    beat_in_bar = performer.beat % metre.beats
    beats_in = bar.place * metre.beats + beat_in_bar
    start_s = performer.clock_s + performer.delay_s
    steady_s = 60 / (strict_bpm or cues.tempo_bpm)
    wanted_s = 0.0 if strict_bpm else _rubato_beats(feel, brief, bar, beats_in + 1) * steady_s
    stretch_s = min(wanted_s, _LONGEST_DELAY_S) - performer.delay_s
    performer.delay_s += min(max(stretch_s, -0.1 * steady_s), 0.35 * steady_s)
    performer.clock_s += steady_s
    end_s = performer.clock_s + performer.delay_s
    beat_s = end_s - start_s
    swing = feel.swing * (metre.pulse_steps == STEPS_PER_BEAT)

    def time_s(beats: float) -> float:
        return start_s + beat_s * _swung(beats - performer.beat, swing, feel.swing_steps)

    along = beats_in / (len(bar.phrase.bars) * metre.beats)
    arch = along / 0.6 if along < 0.6 else 1 - 1.4 * (along - 0.6) / 0.4
    level = velocity_for(cues.dynamics) + 6 * lift + (arch - 0.45) * (3 + 7 * feel.rubato)
    loose_s = feel.looseness * (0.012 + 0.024 * (1 - cues.regularity))
    dice = Dice(brief.seed, "touch", performer.beat)
    lag = Dice(brief.seed, "lag").share(performer.beat // 2)
    downbeat = performer.beat - beat_in_bar
    held = {note.key: note for note in performer.sounding}
    started, ended = [], []
    for note in notes:
        part, instrument = style.parts.table[ROLES[note.part]], instrument_for(note.program)
        onset_beats = downbeat + note.step / STEPS_PER_BEAT
        luck = dice.share(note.part, note.step)
        late_s = loose_s * (0.5 * lag + 0.5 * luck * (note.part > 0)) + _ROLL_S * note.rolled
        onset_s = time_s(onset_beats) + min(late_s, 0.11 * beat_s)
        beats = _held_steps(note, part, cues.articulation, instrument.manner) / STEPS_PER_BEAT
        rings_on = bar.final and note.step >= brief.landing_step
        rings_on &= (
            part.pedal or note.step + note.length >= metre.steps or instrument.manner == "struck"
        )
        stress = feel.accents * _METRIC_ACCENT[metre.weights[note.step]] + note.accent
        wobble = (luck * 64 % 1 - 0.5) * (2 + 6 * feel.looseness)
        velocity = (level + part.velocity + wobble) * (1 + 0.1 * stress)

        key = (note.part, note.program, note.pitch)
        if struck_again := held.pop(key, None):
            own_end = struck_again.end_beats
            own_s = (
                math.inf if own_end is None else max(time_s(own_end), struck_again.earliest_end_s)
            )
            ended.append((struck_again.number, min(own_s, onset_s)))
        end_beats = None if rings_on else onset_beats + beats
        held[key] = Sounding(performer.n_notes, key, end_beats, onset_s + SHORTEST_S)
        performer.n_notes += 1
        span_s = beats * beat_s
        legato = note.joined and cues.articulation > 0.8
        started.append(
            Note(
                *key,
                velocity=round(min(max(velocity, 12), 124)),
                onset_s=onset_s,
                length_s=math.inf,
                onset_beats=onset_beats,
                length_beats=note.length / STEPS_PER_BEAT,
                swell_s=span_s if instrument.sustains and span_s >= _SWELLS_FROM_S else 0.0,
                slurred=instrument.sustains and (legato or span_s < _QUICK_S),
            )
        )

    performer.sounding = []
    for sounding in held.values():
        due = sounding.end_beats
        if due is not None and due <= performer.beat + 1 and sounding.earliest_end_s <= end_s:
            ended.append((sounding.number, min(max(time_s(due), sounding.earliest_end_s), end_s)))
        else:
            performer.sounding.append(sounding)
    performer.beat += 1
    return Played(start_s, end_s, started, ended)


def _held_steps(note: Written, part: Part, articulation: float, manner: str) -> float:
    """Articulation takes its share from at most a beat, so that long notes stay long."""
    if manner == "kit":
        return note.length
    if manner == "struck":
        return max(note.length, 6)
    gap = min((1 - articulation) * (1 - part.legato), 0.8) * min(note.length, STEPS_PER_BEAT)
    pedal = part.pedal * min(max((articulation - 0.72) / 0.14, 0), 1)
    return (1 - pedal) * (note.length - gap) + pedal * note.ring


def _swung(beats: float, swing: float, unit_steps: int) -> float:
    """Delay every second eighth or sixteenth; a swing of 1 is triplets."""
    pair = 2 * unit_steps / STEPS_PER_BEAT
    return beats + swing / 3 * (pair / 2 - abs(beats % pair - pair / 2))


def _rubato_beats(feel: Feel, brief: Brief, bar: Bar, beats_in: int) -> float:
    """How far behind the metronome the player is, this many beats into the phrase.

    A phrase presses on a little and gives the time back at its cadence. The last one only slows.
    """
    phrase, metre = bar.phrase, brief.metre
    depth = feel.rubato * min(max((6.0 - bar.cues.density) / 4, 0.1), 1)
    n_beats = len(phrase.bars) * metre.beats
    if phrase.final:
        slowing = min(n_beats - metre.beats, 8)
        into = min(beats_in - (n_beats - metre.beats - slowing), slowing)
        return depth * max(into, 0) ** 2 / 64
    along = beats_in / n_beats
    reach = 0.04 if phrase.ends_section else 0.022
    return -depth * reach * min(n_beats, n_beats**2 / 16) * along * (1 - along**4)
