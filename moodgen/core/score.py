"""A whole composed piece: everything that a file writer, a plot or the renderer needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moodgen.core.arrays import FloatArray
from moodgen.core.metre import Metre
from moodgen.core.notes import ROLES, Notes
from moodgen.core.scales import fifths_to_name


class Channel(NamedTuple):
    """A role's place in the mix."""

    level_db: float
    """Its loudness against the other roles', once presets are levelled by measurement."""
    pan: float
    """−1 is left and +1 is right."""
    send: float
    """How much of it goes to the reverb, 0–1."""


class Mix(NamedTuple):
    channels: Mapping[str, Channel]
    """By role."""
    reverb_s: float
    """Time for the room to fall by 60 dB."""
    reverb_db: float
    """Loudness of the reverb against the dry sound, at a send of 1."""


class Section(NamedTuple):
    name: str
    first_bar: int
    """Counted from 0."""
    n_bars: int
    start_s: float


class KeyMark(NamedTuple):
    """The key from this bar on."""

    bar: int
    tonic_fifths: int
    """The tonic on the line of fifths: F is −1, C is 0, G is 1, F♯ is 6."""
    minor: bool

    @property
    def name(self) -> str:
        """Such as "Bb minor"."""
        return f"{fifths_to_name(self.tonic_fifths)} {'minor' if self.minor else 'major'}"


class ChordMark(NamedTuple):
    """The harmony from this beat on."""

    beat: float
    numeral: str
    """Against the major scale of the key, such as "bVI" or "V7/7"."""
    scale_fifths: tuple[int, ...]
    """The seven notes in force, on the line of fifths, which spells the notes over this chord."""


class Ending(NamedTuple):
    """A clip's last chord."""

    landing_s: float
    release_s: float
    """Where its held notes end, early enough for any MIDI player's releases and reverb.

    moodgen's own sound holds them on instead, and lets them die away.
    """


@dataclass(frozen=True, eq=False)
class Score:
    title: str
    notes: Notes
    """No two notes of one part, program and pitch overlap."""
    metre: Metre
    beat_times_s: FloatArray
    """The start of every beat of every bar, and the end of the last. Tempo is steady within a beat.

    A clip's last chord rings freely, so its last bar may end before or after `seconds`.
    """
    gain_db: FloatArray
    """The gain of the notes that begin from each of `beat_times_s` until the next."""
    brightness: FloatArray
    """The brightness cue, 0–1, at each of `beat_times_s`, with straight lines between."""
    sections: tuple[Section, ...]
    keys: tuple[KeyMark, ...]
    chords: tuple[ChordMark, ...]
    mix: Mix
    seconds: float
    """The exact length. Every note ends inside it; a clip leaves room for the sound to die away."""
    loop: bool
    ending: Ending | None = None
    lufs: float | None = None
    """A default loudness to be met by measuring, where `gain_db` cannot be trusted to give it."""

    @property
    def bar_times_s(self) -> FloatArray:
        """The start of every bar."""
        return self.beat_times_s[: -1 : self.metre.beats]

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles that have notes."""
        return tuple(ROLES[part] for part in np.flatnonzero(np.bincount(self.notes.part)))
