"""The composer, taken a beat at a time through a desk's moods, styles and endings."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from moodgen.compose.composer import Beat, Composer
from moodgen.core.cues import Cues
from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.core.notes import Note
from moodgen.engine.stream.desk import Desk
from moodgen.engine.timeline import pinned_cues
from moodgen.styles.mapping import NO_SHIFT
from moodgen.styles.schema import Style

StyleFinder = Callable[[str], Style]

_LAST_CHORD_S = 4.0
_LONGEST_REST_BAR_S = 8.0


class Draft(NamedTuple):
    """The next beat as it would be if nothing more were asked, and the composer after it."""

    composer: Composer
    beat: Beat
    cues: Cues
    notes: list[Note]
    """With the lengths that they are expected to have."""


class Player:
    def __init__(self, desk: Desk, find_style: StyleFinder) -> None:
        self._desk = desk
        self.composer = Composer(find_style(desk.style), desk.composer)
        self.metre = desk.composer.brief.metre
        self.next_style = find_style(desk.next_style) if desk.next_style else None
        self._pins = tuple(desk.pins.items())
        self.draft: Draft | None = None
        if desk.fingerprint != self.composer.style.fingerprint:
            # The plan under way may name stages or chords that the style no longer has.
            performer = desk.composer.performer
            performer.beat += -performer.beat % self.metre.beats
            desk.composer.cues = None
            desk.fingerprint, desk.anew = self.composer.style.fingerprint, not desk.closing

    @property
    def next_beat_s(self) -> float:
        performer = self._desk.composer.performer
        return math.inf if self.composer.finished else performer.clock_s + performer.delay_s

    @property
    def next_step(self) -> int:
        """Where in its bar the next beat begins."""
        return self._desk.composer.performer.beat % self.metre.beats * STEPS_PER_BEAT

    def cues_at(self, time_s: float, style: Style | None = None) -> Cues:
        mood = self._desk.mood_at(time_s)
        return pinned_cues(style or self.composer.style, mood, self.metre, NO_SHIFT, self._pins)

    def tempo_bpm(self, cues: Cues) -> float:
        return self._desk.pins.get("tempo_bpm", cues.tempo_bpm)

    def moment_s(self, when: str) -> float | None:
        """When the next beat or bar comes, or None if the composer has not yet got that far."""
        desk, pulse, step = self._desk, self.metre.pulse_steps, self.next_step
        if when == "now" or self.composer.finished:
            return desk.now_s
        # In compound time, every second pulse falls half way through a quarter note.
        middle_s = (desk.beat_s + self.next_beat_s) / 2
        if when == "beat" and step % pulse == STEPS_PER_BEAT // 2 and middle_s >= desk.now_s:
            return middle_s
        return None if (step if when == "bar" else step % pulse) else self.next_beat_s

    @property
    def closing(self) -> bool:
        """Whether an ending is under way, or over."""
        return self._desk.composer.brief.n_bars is not None

    @property
    def returns(self) -> bool:
        """Whether the next beat is the one on which the music comes back after a stinger."""
        gap = self._desk.interruption
        return bool(
            gap and not self.next_step and not self.closing and self.next_beat_s >= gap.until_s
        )

    def interrupts(self, name: str) -> bool:
        stinger = self.composer.style.stingers.table.get(name)
        return stinger is not None and not stinger.under

    def drafted(self) -> Draft:
        if self.draft:
            return self.draft
        desk, returns = self._desk, self.returns
        turns = not self.next_step and not self.closing
        style = (turns and self.next_style) or self.composer.style
        composer, cues = self.composer.forked(style), self.cues_at(self.next_beat_s, style)
        unheard = bool(desk.interruption) and not returns
        # An ending waits for a stinger that would drown it.
        closes = turns and not unheard and not any(map(self.interrupts, desk.stingers))
        beat = composer.next_beat(
            cues,
            strict_bpm=desk.pins.get("tempo_bpm"),
            anew=turns and (desk.anew or returns or style is not self.composer.style),
            closing_bars=desk.closing_bars * closes,
        )
        if unheard:
            beat = beat._replace(section=None, chords=[])
        self.draft = Draft(composer, beat, cues, [] if unheard else _with_lengths(beat, composer))
        return self.draft

    def commit(self) -> Draft:
        """Make the draft the music."""
        draft, desk = self.drafted(), self._desk
        if self.returns:
            desk.interruption = None
        if not self.next_step and not self.closing:
            desk.style, desk.next_style = desk.next_style or desk.style, None
            desk.fingerprint, self.next_style = draft.composer.style.fingerprint, None
            desk.anew = False
        self.composer, desk.composer, self.draft = draft.composer, draft.composer.state, None
        desk.beat_s, desk.closing_bars = (
            draft.beat.played.start_s,
            desk.closing_bars * (not self.closing),
        )
        return draft

    def stop(self) -> None:
        """End the piece at this barline, with no cadence of its own."""
        state = self._desk.composer
        state.brief = replace(state.brief, n_bars=state.performer.beat // self.metre.beats)
        self._desk.closing_bars, self.draft = 0, None

    def reopen(self) -> None:
        """Give up an ending. If it is over, the music starts again now, after bars of rest."""
        desk, state = self._desk, self._desk.composer
        if self.composer.finished:
            performer = state.performer
            rest_s = desk.now_s - performer.clock_s
            performer.beat += self.metre.beats * int(max(rest_s, 0) / _LONGEST_REST_BAR_S)
            performer.clock_s = max(desk.now_s, performer.clock_s + performer.delay_s)
            performer.delay_s, performer.sounding = 0.0, []
        state.brief = replace(state.brief, n_bars=None)
        desk.closing = self.draft = None
        desk.ended = False


def _with_lengths(beat: Beat, composer: Composer) -> list[Note]:
    played, performer = beat.played, composer.state.performer
    ends_s = dict(played.ended)
    for number, _, end_beats, _ in performer.sounding:
        beats_left = None if end_beats is None else end_beats - performer.beat
        left_s = (
            _LAST_CHORD_S if beats_left is None else beats_left * (played.end_s - played.start_s)
        )
        ends_s[number] = played.end_s + max(left_s, 0)
    first = performer.n_notes - len(played.started)
    return [
        note._replace(length_s=max(ends_s[number] - note.onset_s, 0))
        for number, note in enumerate(played.started, first)
    ]
