"""Finding the best line through a run of chords.

Every scale degree is tried for every note, and the cheapest path wins (Viterbi's algorithm, over
pairs of notes). The costs are the rules of counterpoint, plus the wishes of the phrase: which
motif to quote, where to peak, where to land. The melody and the counter-line both come from here.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from moodgen.compose.chords import Chord
from moodgen.core.arrays import BoolArray, FloatArray, IntArray
from moodgen.core.metre import Metre

REACH = 7
"""A line stays within this many degrees of its centre."""

_FORBIDDEN = 9.0
# The cost of a melodic interval by its semitones, at each end of the intervals cue.
_DARK_SIZES = np.array([0.8, -0.5, 0.1, 0.6, 1.0, 1.0, 2.0, 1.4, 1.3, 2.4, 5, 9, 3.0, 14])
_BRIGHT_SIZES = np.array([0.7, 0.5, 0.0, 0.1, 0.1, 0.4, 5.0, 1.0, 1.6, 1.2, 5, 9, 2.4, 14])
# The cost of a stressed note by its interval from the other outer voice, as a pitch class.
_AGAINST_BASS = np.array([0.7, 1, 0, -0.3, -0.3, 0.2, 0.3, 0.1, -0.2, -0.2, 0, 0.5])
_AGAINST_MELODY = np.array([2.0, 9, 3, -0.4, -0.4, 0.8, 2, 0.7, -0.4, -0.4, 3, 9])


class Slot(NamedTuple):
    """A note whose time is known and whose pitch is to be found."""

    step: int
    length: int
    want: float
    """The degree that it is drawn to, as strongly as `pull`."""
    pull: float
    move: int = 0
    """The degrees that it should lie above the note before, as firmly as `grip`."""
    grip: float = 0.0
    arrival: Literal["", "open", "home"] = ""
    """A cadence lands on the tonic (home), or on any other chord tone (open)."""


class Ground(NamedTuple):
    """What sounds with a slot."""

    chord: Chord
    held_into: Chord
    """The chord that it is still sounding over at its end."""
    against: int
    """The pitch of the other outer voice, or −1."""


class Taste(NamedTuple):
    intervals: float
    pentatonic: float = 0.0
    counter: bool = False


def fit_line(
    slots: Sequence[Slot], grounds: Sequence[Ground], *, centre: int, metre: Metre, taste: Taste
) -> tuple[list[int], float]:
    """The degree of each slot, and the cost of that line."""
    degrees = np.arange(centre - REACH, centre + REACH + 1)
    field = _Field(slots, grounds, degrees, metre)
    notes = _note_costs(field, taste)
    if len(slots) == 1:
        return [int(degrees[notes[0].argmin()])], float(notes[0].min())
    steps = _step_costs(field, taste) + notes[1:, :, None]

    # best[c, b] is the cheapest line that ends with b and then c.
    best = steps[0] + notes[0]
    earlier = []
    turns = _turn_costs()
    for step in steps[1:]:
        through = turns + best
        earlier.append(through.argmin(axis=2))
        best = through.min(axis=2) + step
    path = list(divmod(int(best.argmin()), len(degrees)))
    for choices in reversed(earlier):
        path.append(int(choices[path[-2], path[-1]]))
    return [centre - REACH + place for place in reversed(path)], float(best.min())


class _Field:
    """Facts about each slot (columns of one) and each degree that it could take."""

    def __init__(
        self, slots: Sequence[Slot], grounds: Sequence[Ground], degrees: IntArray, metre: Metre
    ) -> None:
        self.degrees = degrees
        self.step, self.length, self.want, self.pull, self.move, self.grip = np.array(
            [slot[:6] for slot in slots], dtype=np.float64
        ).T[:, :, None]
        self.home, self.open = np.array(
            [(slot.arrival == "home", slot.arrival == "open") for slot in slots]
        ).T[:, :, None]
        self.tonic, self.third, self.bass, self.against, self.tones, self.later_tones = np.array(
            [
                (now.tonic, now.tones[1], now.bass, other, _bits(now.tones), _bits(later.tones))
                for now, later, other in grounds
            ]
        ).T[:, :, None]
        scales = np.array([ground.chord.scale for ground in grounds])
        self.minor = scales[:, 2:3] == 3
        self.pitch = self.tonic + scales[:, degrees % 7] + 12 * (degrees // 7)
        self.foreign = ~_among(self.pitch, self.tones)
        self.stress = np.array([_stress(slot, metre) for slot in slots])[:, None]
        self.joined = np.zeros_like(self.home)
        self.joined[:-1] = self.step[1:] - self.step[:-1] - self.length[:-1] < 2
        self.may_lean = self.joined & (self.length <= metre.pulse_steps)
        self.may_lean[:-1] &= self.tones[1:] == self.tones[:-1]


@lru_cache(maxsize=1024)
def _bits(classes: tuple[int, ...]) -> int:
    return sum(1 << pitch_class for pitch_class in classes)


def _among(pitch: IntArray, bits: IntArray) -> BoolArray:
    return ((bits >> pitch % 12) & 1).astype(bool)


def _stress(slot: Slot, metre: Metre) -> float:
    """How much a note stands out: by its place, its length, or by sounding across a beat."""
    weight = metre.weights[slot.step % metre.steps]
    if weight >= 3 or slot.length > metre.pulse_steps:
        return 1.0
    if weight < 2 and slot.step % metre.pulse_steps + slot.length > metre.pulse_steps:
        return 0.6
    return (0.0, 0.03, 0.18)[weight]


def _note_costs(field: _Field, taste: Taste) -> FloatArray:
    pitch, stress, foreign = field.pitch, field.stress, field.foreign
    away = np.abs(field.degrees - field.want)
    costs = field.pull * away + 0.04 * away * away

    # A dissonance on the beat is a sigh where it can resolve, and a wrong note where it cannot.
    leaning = 4.0 if taste.counter else 0.3 + 3.2 * taste.intervals
    costs += foreign * stress * np.where(field.may_lean, leaning, _FORBIDDEN)
    costs += foreign * ~field.joined * _FORBIDDEN
    grates = foreign & (_among(pitch - 1, field.tones) | _among(pitch + 1, field.tones))
    costs += grates * (field.length >= 4) * (0.4 + taste.intervals + 4 * taste.counter)
    costs += 4.0 * (~_among(pitch, field.later_tones) & (field.later_tones != field.tones))

    is_third = pitch % 12 == field.third
    costs += is_third * stress * np.where(field.bass == field.third, 1.2, -0.5)
    intervals = _AGAINST_MELODY if taste.counter else _AGAINST_BASS
    costs += (
        (field.against >= 0)
        * np.maximum(stress, 0.4 * taste.counter)
        * (intervals[(pitch - field.against) % 12])
    )
    degree = field.degrees % 7
    gapped = np.where(field.minor, (degree == 1) | (degree == 5), (degree == 3) | (degree == 6))
    costs += gapped * (1.6 * taste.pentatonic * taste.intervals)
    costs += 3 * _FORBIDDEN * (field.home & (degree != 0))
    costs += field.open * (_FORBIDDEN * foreign + 3.0 * (degree == 0))
    return np.asarray(costs)


def _step_costs(field: _Field, taste: Taste) -> FloatArray:
    """The cost of reaching each degree (rows) from each degree of the note before (columns)."""
    moved = field.degrees[:, None] - field.degrees
    far = np.abs(moved)
    semitones = np.abs(field.pitch[1:, :, None] - field.pitch[:-1, None, :])
    sizes = _DARK_SIZES + taste.intervals * (_BRIGHT_SIZES - _DARK_SIZES)
    joined = field.joined[:-1, None]
    costs = sizes[np.minimum(semitones, 13)] * np.where(joined, 1.0, 0.5)
    costs += np.sign(moved) * (0.15 - 0.3 * taste.intervals)
    costs += 4.0 * ((far == 1) & (semitones == 3))  # an augmented second
    costs += 4.0 * ((far == 0) & (semitones != 0))
    costs += (field.length[:-1, None] == 1) * 0.7 * np.maximum(far - 1, 0)

    wished = field.move[1:, None]
    astray = np.minimum(np.abs(moved - wished), 3) * 0.5 + (np.sign(moved) != np.sign(wished))
    costs += field.grip[1:, None] * (astray - 0.5 * (moved == wished))

    leaving, reaching = field.foreign[:-1, None, :], field.foreign[1:, :, None]
    leant = field.stress[:-1, None] > 0.5
    unresolved = np.where(far == 1, 0.0, np.where(far == 0, 2.5, _FORBIDDEN))
    costs += leaving * (unresolved + leant * (2.0 * (moved != -1) + _FORBIDDEN * reaching))
    costs += reaching * (0.7 * leaving + (far > 1) * (2.0 - 1.4 * field.stress[1:, None]))

    costs += field.home[1:, None] * np.where(far == 1, 0.0, np.where(far == 0, 1.5, 2.5))
    costs += 5.0 * _parallels(field) * (far > 0)
    return np.asarray(costs)


def _parallels(field: _Field) -> BoolArray:
    """Where the line would move in fifths or octaves with the other voice."""
    interval = (field.pitch - field.against) % 12
    perfect = ((interval == 0) | (interval == 7)) & (field.against >= 0)
    same = interval[1:, :, None] == interval[:-1, None, :]
    other_moves = (field.against[1:] != field.against[:-1])[:, None]
    return np.asarray(same & perfect[1:, :, None] & other_moves)


@lru_cache(maxsize=1)
def _turn_costs() -> FloatArray:
    """The cost of three degrees in a row, indexed latest first."""
    third, second, first = np.indices((2 * REACH + 1,) * 3)
    before, after = second - first, third - second
    onward = np.sign(before) == np.sign(after)
    answered = ~onward & (np.abs(after) <= 2) & (after != 0)
    costs = (np.abs(before) >= 3) * np.where(
        answered, 0.3 * (np.abs(after) - 1), 1.2 + 0.8 * onward
    )
    costs += 2.0 * (onward & (np.abs(before + after) > 5) & (np.abs(after) > 1))
    costs += 0.8 * ((before == 0) & (after == 0))
    costs += (third == first) * (before != 0) * (0.35 + 0.3 * (np.abs(before) > 1))
    return np.asarray(costs)
