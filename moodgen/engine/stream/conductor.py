"""Commands in; out come the notes and events of the next few milliseconds. It makes no sound."""

import math
from typing import NamedTuple

from moodgen.compose.stinger import play_stinger
from moodgen.core.cues import Cues
from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.core.notes import Note
from moodgen.engine.level import default_lufs, master_gain_db
from moodgen.engine.stream import commands
from moodgen.engine.stream.desk import DUCK_DB, UNDER, Closing, Desk, LiveNote, Move
from moodgen.engine.stream.events import announce_beat, announce_note
from moodgen.engine.stream.player import Draft, Player, StyleFinder
from moodgen.engine.stream.transcript import Transcript
from moodgen.engine.timeline import RING_S
from moodgen.styles.schema import Style

_KEPT_S = 1.0
"""A released note is kept for this long, so that a saved place has its ring."""
_REPEAT_S = 0.125
"""The same stinger is not struck again within this time."""
_RECOVERY_S = 0.5
_REDRAFT_MOOD = 0.15
"""A smaller change of mood seldom brings new sounds, so they are not looked for."""


class Sheet(NamedTuple):
    """What the renderer must be told for its next block."""

    started: list[LiveNote]
    released: list[LiveNote]
    coming: list[Note]
    """Likely soon, and so worth recording ahead."""


class Conductor:
    def __init__(self, desk: Desk, find_style: StyleFinder, transcript: Transcript) -> None:
        self.desk, self.transcript = desk, transcript
        self.player = Player(desk, find_style)
        self.note_events = False
        self._sheet = Sheet([], [], [])
        self._foreseen: tuple[float, tuple[float, float]] | None = None

    def obey(self, command: commands.Command, style: Style | None = None) -> None:
        """`style` is the one that a change of style names."""
        desk, player, now_s = self.desk, self.player, self.desk.now_s
        match command:
            case commands.SetMood(valence, arousal, _, over_s, when):
                for axis, value in (("valence", valence), ("arousal", arousal)):
                    if value is not None:
                        desk.moves[axis] = Move(value, over_s, when)
            case commands.SetLayer(name, gain, over_s, when):
                desk.moves[name] = Move(gain, over_s, when)
            case commands.Sting(name, when):
                if stinger := player.composer.style.stingers.table.get(name):
                    desk.stingers[name] = when or stinger.when
                elif player.next_style and name in player.next_style.stingers.table:
                    desk.stingers[name] = "bar"
            case commands.Duck(db, for_s, over_s):
                points = [(now_s + min(over_s, math.inf if for_s is None else for_s), db)]
                if for_s is not None:
                    points += [(now_s + for_s, db), (now_s + for_s + _RECOVERY_S, 0.0)]
                desk.move(DUCK_DB, now_s, *points)
            case commands.SetStyle(name):
                assert style
                changes = style is not player.composer.style
                desk.next_style, player.next_style = (name, style) if changes else (None, None)
                player.draft = self._foreseen = None
            case commands.End(bars):
                desk.anew = desk.anew and desk.composer.brief.n_bars is None
                if desk.composer.brief.n_bars is None:
                    desk.closing_bars, player.draft, self._foreseen = int(bars), None, None
            case commands.Pause():
                desk.paused = True
            case commands.Resume():
                # After a pause it only plays on, even into an ending.
                if not desk.paused:
                    desk.closing_bars, player.draft = 0, None
                    desk.anew = desk.anew or desk.composer.brief.n_bars is not None
                desk.paused = False
        self._start_moves()

    def advance(self, until_s: float) -> Sheet:
        desk, player = self.desk, self.player
        rung = not desk.closing or (player.composer.finished and desk.now_s >= desk.closing.end_s)
        if desk.anew and desk.composer.brief.n_bars is not None and rung:
            player.reopen()
        self._start_stingers()
        if player.next_beat_s >= until_s:
            self._look_ahead()
        while player.next_beat_s < until_s:
            style, draft = player.composer.style, player.commit()
            if (new := draft.composer.style) is not style:
                desk.announce(desk.beat_s, "style", style=new.name, stingers=[*new.stingers.table])
            self._play_beat(draft)
            self._start_moves()
            self._start_stingers()
        sheet, self._sheet = self._sheet, Sheet([], [], [])
        sheet.started.extend(n for n in desk.notes if desk.now_s <= n.note.onset_s < until_s)
        self.transcript.add_notes(sheet.started, desk)
        for live in sheet.started if self.note_events else ():
            announce_note(desk, live)
        desk.now_s = until_s
        return sheet

    def _look_ahead(self) -> None:
        """Draft the next beat early, in a block that has none of its own to compose."""
        player, at_s = self.player, self.player.next_beat_s
        if at_s == math.inf:
            return
        mood, before = self.desk.mood_at(at_s), self._foreseen
        if not before or before[0] != at_s or math.dist(before[1], mood) > _REDRAFT_MOOD:
            self._foreseen = at_s, mood
            self._sheet.coming.extend(player.drafted().notes)

    def _start_moves(self) -> None:
        desk = self.desk
        for name, move in list(desk.moves.items()):
            if (at_s := self.player.moment_s(move.when)) is not None:
                desk.move(name, at_s, (at_s + move.over_s, move.value))
                del desk.moves[name]
                if name in ("valence", "arousal"):
                    self.player.draft = None

    def _play_beat(self, draft: Draft) -> None:
        desk, played, composer = self.desk, draft.beat.played, draft.composer
        desk.notes = [n for n in desk.notes if not n.settled or n.end_s > desk.now_s - _KEPT_S]
        gain_db = _note_gain_db(composer.style, draft.cues)
        first = composer.state.performer.n_notes - len(draft.notes)
        desk.notes += [LiveNote(n, note, gain_db) for n, note in enumerate(draft.notes, first)]
        ends_s = dict(played.ended)
        brief, number = composer.state.brief, composer.state.performer.beat - 1
        if brief.n_bars is not None and number == (brief.n_bars - 1) * brief.metre.beats:
            ring_s = max(brief.metre.beats * 60 / self.player.tempo_bpm(draft.cues), RING_S)
            desk.closing = Closing(played.start_s, played.start_s + ring_s)
        if composer.finished and desk.closing:
            end_s = max(desk.closing.end_s, played.end_s)
            ends_s |= {held.number: end_s for held in composer.state.performer.sounding}
            desk.announce(end_s + composer.style.room.reverb_s / 2, "ended")
        for live in desk.notes:
            if live.number in ends_s:
                self._settle(live, ends_s[live.number])
        self._sheet.coming.extend(draft.notes)
        announce_beat(desk, draft, self.player.tempo_bpm(draft.cues))
        self.transcript.add_beat(number, draft.beat, composer.style)

    def _settle(self, live: LiveNote, end_s: float) -> None:
        if not live.settled or end_s < live.end_s:
            live.note = live.note._replace(length_s=max(end_s - live.note.onset_s, 0))
            live.settled = True
            if live.note.onset_s < self.desk.now_s:
                self._sheet.released.append(live)

    def _start_stingers(self) -> None:
        """One that falls on a beat waits until that is composed, so as to know its chord."""
        desk, player = self.desk, self.player
        if not desk.composer.cues:
            return
        for name, when in list(desk.stingers.items()):
            begun = desk.beat_s >= desk.now_s
            step = (player.next_step - STEPS_PER_BEAT) % player.metre.steps
            on_it = not (step if when == "bar" else step % player.metre.pulse_steps)
            at_s = desk.beat_s if begun and on_it else player.moment_s(when)
            if at_s is not None and at_s < player.next_beat_s:
                del desk.stingers[name]
                if at_s - desk.stung_s.get(name, -math.inf) >= _REPEAT_S:
                    self._sting(name, at_s, step + 2 * (at_s > desk.beat_s))

    def _sting(self, name: str, at_s: float, step: int) -> None:
        desk, composer = self.desk, self.player.composer
        tempo_bpm = self.player.tempo_bpm(desk.composer.cues or self.player.cues_at(at_s))
        stinger = composer.style.stingers.table.get(name)
        if not stinger:
            return
        notes, cues = play_stinger(stinger, composer, step=step, tempo_bpm=tempo_bpm)
        if not stinger.under:
            desk.notes = [n for n in desk.notes if not n.in_stinger or n.note.onset_s < at_s]
            for live in desk.notes:
                if live.note.onset_s < at_s < live.end_s:
                    self._settle(live, at_s)
        gain_db = _note_gain_db(composer.style, cues) + stinger.level_db
        for note in notes:
            desk.n_stinger_notes += 1
            timed = note._replace(onset_s=at_s + note.onset_s)
            desk.notes.append(LiveNote(-desk.n_stinger_notes, timed, gain_db, settled=True))
        self._sheet.coming.extend(notes)
        seconds = max((note.onset_s + note.length_s for note in notes), default=0.0)
        end_s, recovery_s = at_s + seconds, min(seconds, _RECOVERY_S)
        if desk.faders[UNDER].at(end_s) > stinger.under or not stinger.under:
            under = min(stinger.under, desk.faders[UNDER].at(at_s))
            desk.move(UNDER, at_s, (at_s, under), (end_s, under), (end_s + recovery_s, 1.0))
        desk.stung_s[name] = at_s
        desk.announce(at_s, "stinger", name=name, seconds=round(seconds, 3))


def _note_gain_db(style: Style, cues: Cues) -> float:
    """A note's gain, less the mood's loudness, which the master adds so as to move at once."""
    return master_gain_db(style, cues) - default_lufs(cues)
