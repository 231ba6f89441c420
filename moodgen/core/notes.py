"""Notes, one at a time and as column arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from moodgen.core.arrays import BoolArray, FloatArray, IntArray

ROLES = ("melody", "counter", "harmony", "figure", "bass", "drums")
FIRST_KIT = 128
"""Programs 0–127 are General MIDI's. `FIRST_KIT + n` is drum kit n, whose pitches name drums."""

_ROWS_AT_ONCE = 4096


class Note(NamedTuple):
    """One note, as played (seconds) and as written (beats, which are always quarter notes)."""

    part: int
    """An index into `ROLES` in moodgen's music; any number that tells parts apart in a file."""
    program: int
    pitch: int
    velocity: int
    onset_s: float
    length_s: float
    """How long it is held, pedal included. Infinite while the composer has not yet ended it."""
    onset_beats: float
    length_beats: float
    swell_s: float = 0.0
    """The span of its swell (see `swell_gain`), or 0 for none."""
    slurred: bool = False
    """It speaks at once: joined to the note before, or too short for a slow attack."""


@dataclass(frozen=True, eq=False)
class Notes:
    """The fields of `Note` as arrays of one length, in order of `onset_s`."""

    part: IntArray
    program: IntArray
    pitch: IntArray
    velocity: IntArray
    onset_s: FloatArray
    length_s: FloatArray
    onset_beats: FloatArray
    length_beats: FloatArray
    swell_s: FloatArray
    slurred: BoolArray

    @classmethod
    def from_rows(cls, rows: Sequence[Note]) -> Self:
        """Columns from rows in any order."""
        return cls.from_table(np.array(rows, dtype=np.float64).reshape(-1, len(Note._fields)))

    @classmethod
    def from_table(cls, table: FloatArray) -> Self:
        """Columns from an array of shape (notes, fields of `Note`), in any order."""
        order = np.argsort(table[:, Note._fields.index("onset_s")], kind="stable")
        kinds = Note.__annotations__.values()
        return cls(*(table[order, column].astype(kind) for column, kind in enumerate(kinds)))

    def __len__(self) -> int:
        return len(self.pitch)

    def __getitem__(self, which: slice | BoolArray | IntArray) -> Self:
        return type(self)(*(getattr(self, field)[which] for field in Note._fields))

    def __iter__(self) -> Iterator[Note]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            yield from map(Note, *(getattr(self, field)[span].tolist() for field in Note._fields))

    @property
    def end_s(self) -> FloatArray:
        return self.onset_s + self.length_s

    @property
    def is_drum(self) -> BoolArray:
        return self.program >= FIRST_KIT


def swell_gain(phase: FloatArray) -> FloatArray:
    """Amplitude of a swelling note at `phase` = time since its onset ÷ `swell_s`.

    It grows to 1 before the middle, eases off, and then holds.
    """
    return np.interp(phase, (0.0, 0.4, 1.0), (0.78, 1.0, 0.7))
