"""Sums the sounding notes into a dry stereo signal and a mono reverb send."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.notes import ROLES, Note
from moodgen.core.score import Channel, Mix
from moodgen.render.bank import Bank
from moodgen.render.curves import blend, db_to_gain, ramps
from moodgen.render.voice import Voice

_USUAL_ROWS = 12


class _Strip(NamedTuple):
    """Voices that share one are summed before they are placed."""

    role: str
    layer: str
    gains: tuple[float, float, float]


class Mixer:
    """There is an output for each role in `stems`, or with none, one for all."""

    def __init__(
        self, mix: Mix, *, sample_rate: int, bank: Bank, most_frames: int, stems: Sequence[str]
    ) -> None:
        self.frame = 0
        """The first frame to be mixed. It may be set back into the frames last mixed."""
        self.fades: Mapping[str, float] = {}
        """The gain that each layer is to have by the end of the next frames mixed."""
        self._faded: Mapping[str, float] = {}
        self._dying = range(0)
        self._sample_rate = sample_rate
        self._bank = bank
        self._output_of = {role: stems.index(role) if role in stems else 0 for role in ROLES}
        self._voices: dict[int, tuple[_Strip, Voice]] = {}
        self._ids = itertools.count()
        self._scratch = np.empty((2, most_frames), np.float32)
        self._rows: Samples = np.empty((_USUAL_ROWS, most_frames), np.float32)
        self._strips: dict[tuple[int, str | None], _Strip] = {}
        self._gains: dict[str, tuple[float, float, float]] = {}
        self.place(mix)

    @property
    def fading(self) -> bool:
        return self.fades != self._faded

    def place(self, mix: Mix) -> None:
        """Set the level, pan and send of notes that are added from now on."""
        self._gains |= {role: _gains(channel) for role, channel in mix.channels.items()}
        self._strips = {}

    def add(self, note: Note, gain_db: float, layer: str | None) -> int:
        if note.program not in self._bank.programs:
            self._bank.check_programs((note.program,))
        start = round(note.onset_s * self._sample_rate)
        if self.frame:
            start = max(start, self.frame)
        voice = Voice(
            note, start=start, gain_db=gain_db, bank=self._bank, sample_rate=self._sample_rate
        )
        if self._dying and start < self._dying.stop and not layer:
            voice.dying = self._dying
        if not (strip := self._strips.get((note.part, layer))):
            role = ROLES[note.part]
            strip = self._strips[note.part, layer] = _Strip(role, layer or role, self._gains[role])
        voice_id = next(self._ids)
        self._voices[voice_id] = strip, voice
        return voice_id

    def release(self, voice_id: int, end_s: float) -> None:
        if voice_id in self._voices:
            self._voices[voice_id][1].let_go(max(round(end_s * self._sample_rate), self.frame))

    def die_away(self, frames: range) -> None:
        self._dying = frames
        for strip, voice in self._voices.values():
            if strip.layer == strip.role:
                voice.dying = voice.dying or frames

    def mix(self, outputs: Samples) -> None:
        """Write the next frames as (outputs, 3, frames): left, right and send."""
        self._voices = {k: each for k, each in self._voices.items() if each[1].stop > self.frame}
        by_output: list[dict[_Strip, list[Voice]]] = [{} for _ in outputs]
        for strip, voice in self._voices.values():
            by_output[self._output_of[strip.role]].setdefault(strip, []).append(voice)
        for strips, output in zip(by_output, outputs, strict=True):
            self._place(strips, output)
        self.frame, self._faded = self.frame + outputs.shape[2], self.fades

    def _place(self, strips: dict[_Strip, list[Voice]], output: Samples) -> None:
        n_frames, faded = output.shape[1], self._faded if self.frame else self.fades
        gains: list[tuple[float, float, float]] = []
        for strip, voices in strips.items():
            fade = faded.get(strip.layer, 1.0), self.fades.get(strip.layer, 1.0)
            if not any(fade):
                continue
            if len(gains) + 2 > len(self._rows):
                self._rows = np.concatenate([self._rows, self._rows])
            bus = self._sum(voices, self._rows[len(gains) : len(gains) + 2, :n_frames])
            if fade != (1, 1):
                bus *= ramps(np.array(fade), n_frames)
            if len(bus) == 1:
                gains.append(strip.gains)
            elif len(bus) == 2:
                left, right, send = strip.gains
                gains += (left, 0, send / 2), (0, right, send / 2)
        matrix = np.array(gains, np.float32).reshape(-1, 3).T
        blend(matrix, self._rows[: len(gains), :n_frames], output)

    def _sum(self, voices: list[Voice], rows: Samples) -> Samples:
        """Their sum, in none, one or both of `rows`, as they are silent, mono or stereo."""
        bus, first, last = rows[:0], self.frame, self.frame + rows.shape[1]
        for voice in voices:
            start, stop = max(voice.start, first), min(voice.stop, last)
            if start < stop:
                sound = voice.play(start, stop, self._scratch)
                if len(sound) > len(bus):
                    rows[len(bus) : len(sound)] = bus if len(bus) else 0
                    bus = rows[: len(sound)]
                span = bus[:, start - first : start - first + sound.shape[1]]
                span += sound
        return bus


def _gains(channel: Channel) -> tuple[float, float, float]:
    """To the left, the right and the send. Panning keeps the power, and so the loudness."""
    level, angle = db_to_gain(channel.level_db), (channel.pan + 1) * math.pi / 4
    side = level * math.sqrt(2)
    return side * math.cos(angle), side * math.sin(angle), level * float(channel.send)
