"""Live music in blocks of one fixed length, so that the same commands give the same samples."""

import math

from moodgen.core.arrays import Samples
from moodgen.core.notes import ROLES, Note
from moodgen.engine.level import STATED_S, default_lufs
from moodgen.engine.stream.commands import LAYERS, STINGER_LAYER
from moodgen.engine.stream.conductor import Conductor
from moodgen.engine.stream.desk import DUCK_DB, Closing, LiveNote
from moodgen.engine.stream.ledger import Sheet
from moodgen.engine.stream.player import StyleFinder
from moodgen.engine.stream.stored import Place
from moodgen.engine.stream.transcript import Transcript
from moodgen.engine.stream.warming import warm_notes
from moodgen.render.backlog import Backlog
from moodgen.render.bank import Bank
from moodgen.render.curves import fade_in
from moodgen.render.renderer import Renderer, live_block_frames


class Stream:
    def __init__(
        self, place: Place, *, find_style: StyleFinder, bank: Bank, transcript: Transcript
    ) -> None:
        self.desk, self.sample_rate = place.desk, place.sample_rate
        self.conductor = Conductor(self.desk, find_style, transcript)
        self.block_frames = live_block_frames(self.sample_rate)
        self.origin_s = place.heard_s
        """The time in the music at which the renderer began."""
        self.music_frames = 0
        """How many frames of music, and not of pause, have been given."""
        self._bank, self._style = bank, self.conductor.player.composer.style
        transcript.open_within(self.desk, self._style, self.origin_s)
        self._renderer = Renderer(
            self._style.mix, sample_rate=self.sample_rate, bank=bank, block_frames=self.block_frames
        )
        self._ahead_s = self._renderer.horizon_s
        self._warmed: list[Note] = []
        self._given: dict[int, tuple[int, float]] = {}
        """By a note's number, the renderer's name for it and the length that it was told."""
        self._given_beat_s: float | None = None
        self._settled_s = 0.0
        self._steered: tuple[float, float] | None = None
        self._closing: Closing | None = None
        self._audible = not self.origin_s and not self.desk.paused
        for live in self.desk.notes:
            if (
                live.note.onset_s < self.desk.now_s
                and ROLES[live.note.part] in self._style.parts.table
            ):
                self._add(live)

    def warm_up(self) -> None:
        """Record the first notes now, so that the first read is as quick as any."""
        player = self.conductor.player
        coming = [] if player.composer.finished else player.drafted().notes
        notes = [*(live.note for live in self.desk.notes), *coming]
        Backlog(notes, bank=self._bank, sample_rate=self.sample_rate).record()

    def next_block(self) -> Samples | None:
        """The next block, or None for one of silence in a pause."""
        was_audible = self._audible
        if not (sheet := self.conduct()):
            return None
        self._tell_renderer(sheet)
        block = self._renderer.read()
        if was_audible != self._audible:
            block *= fade_in(len(block))[:: 1 if self._audible else -1, None]
        return block

    def conduct(self) -> Sheet | None:
        """Move on by a block without sounding it. Only `next_block` keeps the renderer in step."""
        if self.desk.paused and not self._audible:
            return None
        self._audible = not self.desk.paused
        until_s = self.origin_s + self.music_frames / self.sample_rate + self._ahead_s
        self.music_frames += self.block_frames
        return self.conductor.advance(max(until_s, self.desk.now_s))

    def _tell_renderer(self, sheet: Sheet) -> None:
        desk, renderer, player = self.desk, self._renderer, self.conductor.player
        if player.composer.style is not self._style:
            self._style = player.composer.style
            renderer.remix(self._style.mix)
        if desk.closing and desk.closing != self._closing:
            self._closing = desk.closing
            start_s, end_s = desk.closing.start_s + STATED_S, desk.closing.end_s
            renderer.die_away(start_s - self.origin_s, end_s - self.origin_s)
        news = sheet.released or sheet.coming or any(live.in_stinger for live in sheet.started)
        if news or player.next_beat_s != self._given_beat_s:
            self._give_notes(sheet.started)
        unforeseen = sheet.coming and sheet.coming != self._warmed
        if unforeseen:
            self._warmed = sheet.coming
            warm_notes(sheet.coming, bank=self._bank, sample_rate=self.sample_rate)
        # Mixing ahead would not leave the other thread time to record them.
        renderer.settle(0.0 if unforeseen else self._settled_s - self.origin_s)
        cues = player.cues_at(desk.now_s)
        steering = default_lufs(cues) - desk.faders[DUCK_DB].at(desk.now_s), cues.brightness
        if steering != self._steered:
            renderer.steer(desk.now_s - self.origin_s, *steering)
            self._steered = steering
        renderer.fade({layer: desk.gain_at(layer, desk.now_s) for layer in LAYERS})

    def _give_notes(self, started: list[LiveNote]) -> None:
        """A beat's notes go at once, to be mixed ahead. A stinger's wait, as they may be cut."""
        desk, before = self.desk, self._given
        self._given, self._given_beat_s = {}, self.conductor.player.next_beat_s
        self._settled_s = self._given_beat_s
        for live in desk.notes:
            if given := before.get(live.number):
                name, length_s = self._given[live.number] = given
                if live.settled and live.note.length_s < length_s:
                    self._renderer.release(name, live.end_s - self.origin_s)
                    self._given[live.number] = name, live.note.length_s
            elif live.note.onset_s >= desk.now_s:
                if live.in_stinger:
                    self._settled_s = min(self._settled_s, live.note.onset_s)
                else:
                    self._add(live)
        for live in started:
            if live.number not in self._given:
                self._add(live)

    def _add(self, live: LiveNote) -> None:
        note = live.note._replace(
            onset_s=live.note.onset_s - self.origin_s,
            length_s=live.note.length_s if live.settled else math.inf,
        )
        layer = STINGER_LAYER if live.in_stinger else None
        self._given[live.number] = self._renderer.add(note, live.gain_db, layer), note.length_s
