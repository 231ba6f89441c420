"""Turning a bar of a pattern into pitches over the bar's chords."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from moodgen.compose.cast import Player
from moodgen.compose.chords import Chord
from moodgen.compose.harmony import Span
from moodgen.compose.voicing import (
    Voicing,
    bass_pitch,
    close_voicing,
    guitar_shape,
    ladder,
    nearest_pitch,
    next_of,
    scale_neighbour,
)
from moodgen.core.instruments import Instrument, drum_pitches, instruments
from moodgen.core.notes import ROLES
from moodgen.styles.patterns import Hit

_MIDDLE_REGISTER = 70


class Written(NamedTuple):
    """A note of the score, in steps from the start of its bar."""

    step: int
    length: int
    ring: int
    """The steps for which a pedal may hold it: until the harmony changes."""
    part: int
    program: int
    pitch: int
    accent: float
    rolled: int = 0
    """Its place in a spread chord."""
    joined: bool = False
    """Whether it follows another note of its line with no rest between."""


class Hand(Struct):
    """Where a part last was, so that it moves smoothly on."""

    bass: int | None = None
    voicing: Voicing = ()


class Backing(NamedTuple):
    """A stretch of one chord within a bar, and what the accompaniment must know of it."""

    span: Span
    melody: Voicing
    """The melody's prominent pitches."""
    next_bass: int


def fold(pitch: int, instrument: Instrument) -> int:
    """The pitch, moved by octaves if need be into the instrument's range."""
    if pitch < instrument.low:
        return instrument.low + (pitch - instrument.low) % 12
    if pitch > instrument.high:
        return instrument.high - (instrument.high - pitch) % 12
    return pitch


def accompany(
    role: str,
    player: Player,
    hits: Sequence[Hit],
    backings: Sequence[Backing],
    hand: Hand,
    *,
    register: float,
) -> list[Written]:
    """The notes of one bar. A note held across a change of chord moves to the new chord."""
    written: list[Written] = []
    part = ROLES.index(role)
    for backing in backings:
        start, end, _ = backing.span
        place = _Place(player, backing, hand, register)
        held = {note.pitch: n for n, note in enumerate(written) if note.step + note.length == start}
        first = role == "bass"
        for hit in hits:
            onset, stop = max(hit.step, start), min(hit.step + hit.length, end)
            carried = hit.step < start
            if onset >= stop or (carried and stop - onset < 3 and not first):
                continue
            if role == "drums" and carried:
                continue
            # The bass states each new chord, whatever its pattern would have played there.
            tones = (
                "R" if first and start and len(hit.tones) == 1 and hit.tones != "U" else hit.tones
            )
            first = False
            instrument, pitches = place.played(hit.player, tones)
            for order, pitch in enumerate(pitches[:: hit.roll or 1]):
                if carried and pitch in held and written[held[pitch]].step == hit.step:
                    tied = written[held[pitch]]
                    written[held[pitch]] = tied._replace(
                        length=stop - hit.step, ring=end - hit.step
                    )
                    continue
                written.append(
                    Written(
                        step=onset,
                        length=stop - onset,
                        # Notes outside the chord must not be caught by the pedal.
                        ring=stop - onset if tones in "ANLS" else end - onset,
                        part=part,
                        program=instrument.program,
                        pitch=pitch,
                        accent=0 if carried else hit.accent,
                        rolled=order * abs(hit.roll),
                        joined=carried,
                    )
                )
    return written


class _Place:
    """What each tone of a pattern means for one part over one chord."""

    def __init__(self, player: Player, backing: Backing, hand: Hand, register: float) -> None:
        self._player, self._backing, self._hand = player, backing, hand
        self._chord: Chord = backing.span.chord
        self._rise = register - _MIDDLE_REGISTER
        self._voicing: Voicing = ()
        self._known: dict[tuple[str, str], tuple[Instrument, list[int]]] = {}
        home = max(player.part.root + 0.25 * self._rise, player.instrument.low + 6)
        self._bass = hand.bass = bass_pitch(self._chord.bass, before=hand.bass, home=home)

    def played(self, named: str, tones: str) -> tuple[Instrument, list[int]]:
        if (named, tones) not in self._known:
            self._known[named, tones] = self._worked_out(named, tones)
        return self._known[named, tones]

    def _worked_out(self, named: str, tones: str) -> tuple[Instrument, list[int]]:
        instrument = self._player.instrument
        if named in drum_pitches():
            return instrument, [drum_pitches()[named]]
        if named and (instrument.manner == "kit" or not self._player.chosen_by_user):
            instrument = instruments()[named]
        pitches = {fold(pitch, instrument) for tone in tones for pitch in self._pitches(tone)}
        return instrument, sorted(pitches)

    def _pitches(self, tone: str) -> Iterator[int]:
        if tone in "xp":
            yield from self._close()
        elif tone.isdigit():
            octave, voice = divmod(int(tone) - 1, len(self._close()))
            yield self._close()[voice] + 12 * octave
        elif tone.islower():
            ceiling = (
                min(self._backing.melody, default=round(_MIDDLE_REGISTER + self._rise) + 3) - 2
            )
            yield ladder(self._chord, self._bass, ceiling)["abcdefg".index(tone)]
        else:
            yield self._from_bass(tone)

    def _close(self) -> Voicing:
        if self._player.part.guitar_shapes:
            return guitar_shape(self._chord)
        if not self._voicing:
            part, instrument = self._player.part, self._player.instrument
            centre = min(
                max(part.centre + 0.5 * self._rise, instrument.low + 8), instrument.high - 8
            )
            self._voicing = self._hand.voicing = close_voicing(
                self._chord,
                voices=part.voices,
                centre=round(centre),
                before=self._hand.voicing,
                melody=self._backing.melody,
            )
        return self._voicing

    def _from_bass(self, tone: str) -> int:
        chord, bass = self._chord, self._bass
        root, _, fifth = chord.tones[:3]
        # Over an inversion the root stands in for the fifth; over a foreign pedal, the octave.
        partner = fifth if chord.bass == root else root if chord.bass in chord.tones else chord.bass
        match tone:
            case "O" | "U":
                return bass + (12 if tone == "O" else -12)
            case "F" | "G":
                return next_of((partner,), bass, 1 if tone == "F" else -1)
            case "T":
                return next_of(chord.tones, bass + 1, 1)
            case "N" | "L":
                return scale_neighbour(chord, bass, 1 if tone == "N" else -1)
            case "S":
                return bass + 1
            case "A":
                goal = nearest_pitch(self._backing.next_bass, bass)
                if abs(goal - bass) <= 2:
                    return next_of((partner,), bass, 1) if goal >= bass else bass
                return scale_neighbour(chord, goal, -1 if goal > bass else 1)
        return bass
