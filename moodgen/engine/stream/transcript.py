"""The notes that live music has played, kept so that they can be written as a score."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from moodgen.compose.composer import Beat
from moodgen.core.errors import MoodgenError
from moodgen.core.metre import Metre
from moodgen.core.notes import ROLES, Notes
from moodgen.core.score import ChordMark, KeyMark, Score, Section
from moodgen.engine.stream.desk import Desk, LiveNote
from moodgen.styles.schema import Style

_SHORTEST_S = 1e-4


class _Marks(NamedTuple):
    number: int
    start_s: float
    end_s: float
    section: Section | None
    key: KeyMark
    chords: list[ChordMark]
    style: Style


class Transcript:
    def __init__(self, *, keep_s: float) -> None:
        self._keep_s = keep_s
        self._beats: deque[_Marks] = deque()
        self._notes: deque[tuple[LiveNote, float]] = deque()

    def copy(self) -> "Transcript":
        other = Transcript(keep_s=self._keep_s)
        other._beats, other._notes = self._beats.copy(), self._notes.copy()
        return other

    def open_within(self, desk: Desk, style: Style, at_s: float) -> None:
        """Begin part of the way through a bar, which is squeezed into the time that is left."""
        if desk.key:
            beats = desk.composer.brief.metre.beats
            downbeat = (desk.composer.performer.beat - 1) // beats * beats
            self._beats.append(_Marks(downbeat, at_s, at_s + 0.5, None, desk.key, [], style))
            self.add_notes((n for n in desk.notes if n.note.onset_s < desk.now_s), desk)

    def add_beat(self, number: int, beat: Beat, style: Style) -> None:
        played = beat.played
        self._beats.append(_Marks(number, played.start_s, played.end_s, *beat[1:], style))
        while self._beats[0].start_s < played.start_s - self._keep_s:
            self._beats.popleft()

    def add_notes(self, notes: Iterable[LiveNote], desk: Desk) -> None:
        """A layer's gain is written as velocity, and a silenced layer is left out."""
        for live in notes:
            if gain := desk.gain_at(live.layer, live.note.onset_s):
                self._notes.append((live, gain))
        while self._notes and self._notes[0][0].note.onset_s < desk.now_s - self._keep_s:
            self._notes.popleft()

    def score(self, metre: Metre, *, start_s: float, end_s: float) -> Score:
        """The music from the last barline at or before `start_s`, or else from the first kept."""
        beats = [beat for beat in self._beats if beat.start_s < end_s]
        downbeats = [at for at, beat in enumerate(beats) if not beat.number % metre.beats]
        if not downbeats:
            raise MoodgenError("there is no music to write yet; read some first")
        earlier = [at for at in downbeats if beats[at].start_s <= start_s]
        beats = beats[earlier[-1] if earlier else downbeats[0] :]
        first, last, first_bar = beats[0], beats[-1], beats[0].number // metre.beats
        # The last tempo holds to the end of its bar.
        numbers = [beat.number for beat in beats] + [last.number + metre.beats]
        starts_s = [beat.start_s for beat in beats]
        starts_s.append(last.start_s + metre.beats * (last.end_s - last.start_s))
        n_beats = math.ceil((last.number + 1 - first.number) / metre.beats) * metre.beats
        times_s = np.interp(first.number + np.arange(n_beats + 1), numbers, starts_s)
        rows = [
            live.note._replace(
                velocity=min(max(round(live.note.velocity * math.sqrt(gain)), 1), 127),
                onset_s=onset_s - first.start_s,
                length_s=min(live.end_s, end_s) - onset_s,
                onset_beats=float(np.interp(onset_s, times_s, range(len(times_s))))
                if live.in_stinger or onset_s > live.note.onset_s
                else live.note.onset_beats - first.number,
            )
            for live, gain in self._notes
            if (onset_s := max(live.note.onset_s, first.start_s)) + _SHORTEST_S
            < min(end_s, live.end_s)
        ]
        keys = {beat.key.bar: beat.key._replace(bar=beat.key.bar - first_bar) for beat in beats}
        styles = list(dict.fromkeys(beat.style for beat in beats))
        channels = {role: at for style in styles[::-1] for role, at in style.mix.channels.items()}
        return Score(
            title=f"Live ({', '.join(style.name for style in styles)})",
            notes=Notes.from_rows([note for note in rows if ROLES[note.part] in channels]),
            metre=metre,
            beat_times_s=times_s - first.start_s,
            gain_db=np.zeros(len(times_s)),
            brightness=np.full(len(times_s), 0.5),
            sections=tuple(
                section._replace(
                    first_bar=section.first_bar - first_bar, start_s=section.start_s - first.start_s
                )
                for beat in beats
                if (section := beat.section)
            ),
            keys=tuple(
                key for bar, key in keys.items() if key[1:] != keys.get(bar - 1, key[:1])[1:]
            ),
            chords=tuple(
                chord._replace(beat=chord.beat - first.number)
                for beat in beats
                for chord in beat.chords
            ),
            mix=first.style.mix._replace(channels=channels),
            seconds=end_s - first.start_s,
            loop=False,
        )
