"""Commands in; out come the notes and events of the next few milliseconds. It makes no sound."""

import math

from moodgen.engine.level import note_gain_db
from moodgen.engine.stream import commands
from moodgen.engine.stream.desk import DUCK_DB, Closing, Desk, LiveNote, Move
from moodgen.engine.stream.events import announce_beat, announce_note
from moodgen.engine.stream.ledger import Ledger, Sheet
from moodgen.engine.stream.player import Player, StyleFinder
from moodgen.engine.stream.stinging import cue_stinger, start_stingers
from moodgen.engine.stream.transcript import Transcript
from moodgen.engine.timeline import RING_S
from moodgen.styles.schema import Style

_DUCK_RECOVERY_S = 0.5
_REDRAFT_MOOD = 0.15
"""A smaller change of mood seldom brings new sounds, so they are not looked for."""


class Conductor:
    def __init__(self, desk: Desk, find_style: StyleFinder, transcript: Transcript) -> None:
        self.desk, self.transcript = desk, transcript
        self.player = Player(desk, find_style)
        self.note_events = False
        self._ledger = Ledger(desk)
        self._foreseen: tuple[float, tuple[float, float]] | None = None

    def obey(self, command: commands.Command, style: Style | None = None) -> None:
        """`style` is the one that a change of style names."""
        desk, player = self.desk, self.player
        match command:
            case commands.SetMood(valence, arousal, _, over_s, when):
                for axis, value in (("valence", valence), ("arousal", arousal)):
                    if value is not None:
                        desk.moves[axis] = Move(value, over_s, when)
            case commands.SetLayer(name, gain, over_s, when):
                desk.moves[name] = Move(gain, over_s, when)
            case commands.Sting(name, when):
                cue_stinger(name, when, desk, player)
            case commands.Duck():
                self._duck(command)
            case commands.SetStyle(name):
                changes = style is not player.composer.style
                desk.next_style, player.next_style = (name, style) if changes else (None, None)
            case commands.End(bars):
                desk.anew = desk.anew and not player.closing
                desk.closing_bars = 0 if player.closing else int(bars)
                desk.ended = False
            case commands.Restart():
                desk.anew, desk.closing_bars, desk.paused = True, 0, False
            case commands.Pause() | commands.Resume():
                desk.paused = isinstance(command, commands.Pause)
        if isinstance(command, commands.SetStyle | commands.End | commands.Restart):
            player.draft = self._foreseen = None
        self._start_moves()

    def advance(self, until_s: float) -> Sheet:
        desk, player = self.desk, self.player
        if desk.anew and player.closing and (not desk.closing or desk.now_s >= self._over_s):
            player.reopen()
        start_stingers(desk, player, self._ledger)
        if player.next_beat_s >= until_s:
            self._look_ahead()
        while player.next_beat_s < until_s:
            self._next_beat()
            self._start_moves()
            start_stingers(desk, player, self._ledger)
        silent_s = self._over_s + player.composer.style.room.reverb_s / 2
        if silent_s < until_s and not desk.ended:
            desk.announce(max(silent_s, desk.now_s), "ended")
            desk.ended = True
        sheet = self._ledger.hand_over(until_s)
        self.transcript.add_notes(sheet.started, desk)
        for live in sheet.started if self.note_events else ():
            announce_note(desk, live)
        desk.now_s = until_s
        return sheet

    @property
    def _over_s(self) -> float:
        """When an ending's last note is let go."""
        desk = self.desk
        if not (desk.closing and self.player.composer.finished):
            return math.inf
        return max(desk.closing.end_s, desk.interruption.until_s if desk.interruption else 0)

    def _duck(self, duck: commands.Duck) -> None:
        """One for a time is at least as deep as any that stands, and returns to that."""
        now_s, standing_db = self.desk.now_s, self.desk.faders[DUCK_DB].values[-1]
        if duck.for_s is None:
            self.desk.move(DUCK_DB, now_s, (now_s + duck.over_s, duck.db))
            return
        db, end_s = max(duck.db, standing_db), now_s + duck.for_s
        down = min(now_s + duck.over_s, end_s), db
        self.desk.move(DUCK_DB, now_s, down, (end_s, db), (end_s + _DUCK_RECOVERY_S, standing_db))

    def _look_ahead(self) -> None:
        """Draft the next beat early, in a block that has none of its own to compose."""
        player, at_s = self.player, self.player.next_beat_s
        if at_s == math.inf:
            return
        mood, before = self.desk.mood_at(at_s), self._foreseen
        if not before or before[0] != at_s or math.dist(before[1], mood) > _REDRAFT_MOOD:
            self._foreseen = at_s, mood
            self._ledger.expect(player.drafted().notes)

    def _start_moves(self) -> None:
        desk = self.desk
        for name, move in list(desk.moves.items()):
            if (at_s := self.player.moment_s(move.when)) is not None:
                desk.move(name, at_s, (at_s + move.over_s, move.value))
                del desk.moves[name]
                if name in ("valence", "arousal"):
                    self.player.draft = None

    def _next_beat(self) -> None:
        desk, player, at_s = self.desk, self.player, self.player.next_beat_s
        if player.returns:
            self._ledger.end({n.number: at_s for n in desk.notes if n.in_stinger and not n.settled})
            if desk.closing_bars and desk.interruption and desk.interruption.concludes:
                player.stop()
                desk.closing = Closing(at_s, at_s + 1)
                return
        style, draft = player.composer.style, player.commit()
        composer, played = draft.composer, draft.beat.played
        if composer.style is not style:
            stingers = list(composer.style.stingers.table)
            desk.announce(at_s, "style", style=composer.style.name, stingers=stingers)
        brief, performer = composer.state.brief, composer.state.performer
        tempo_bpm, gain_db = player.tempo_bpm(draft.cues), note_gain_db(composer.style, draft.cues)
        numbered = enumerate(draft.notes, performer.n_notes - len(draft.notes))
        self._ledger.add([LiveNote(number, note, gain_db) for number, note in numbered])
        self._ledger.end(dict(played.ended))
        if brief.n_bars and performer.beat == (brief.n_bars - 1) * brief.metre.beats + 1:
            desk.closing = Closing(at_s, at_s + max(brief.metre.beats * 60 / tempo_bpm, RING_S))
        if composer.finished and desk.closing:
            end_s = max(desk.closing.end_s, played.end_s)
            self._ledger.end({held.number: end_s for held in performer.sounding})
        announce_beat(desk, draft, tempo_bpm)
        desk.key = draft.beat.key
        self.transcript.add_beat(performer.beat - 1, draft.beat, composer.style)
