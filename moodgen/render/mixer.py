"""Sums the sounding notes into a dry stereo signal and a mono reverb send."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.notes import ROLES, Note
from moodgen.core.score import Channel, Mix
from moodgen.render.bank import Bank
from moodgen.render.curves import db_to_gain
from moodgen.render.presets import band_of
from moodgen.render.voice import Voice


class Mixer:
    def __init__(self, mix: Mix, *, sample_rate: int, bank: Bank, most_frames: int) -> None:
        self.frame = 0
        """The first frame that has not been mixed."""
        self.dying: range | None = None
        """The frames over which sustained notes fall to nothing."""
        self._sample_rate = sample_rate
        self._bank = bank
        self._gains = {role: _gains(channel) for role, channel in mix.channels.items()}
        self._voices: dict[int, Voice] = {}
        self._ids = itertools.count()
        self._scratch = np.empty((2, most_frames), np.float32)
        self._buses = np.empty((3, most_frames), np.float32)

    def add(self, note: Note, gain_db: float) -> int:
        self._bank.check_programs((note.program,))
        start = round(note.onset_s * self._sample_rate)
        if self.frame:
            start = max(start, self.frame)
        voice_id = next(self._ids)
        self._voices[voice_id] = Voice(
            note, start=start, gain_db=gain_db, bank=self._bank, sample_rate=self._sample_rate
        )
        return voice_id

    def prepare(self, notes: Iterable[Note]) -> None:
        by_length = sorted(notes, key=lambda note: note.length_s)
        longest = {(note.program, note.pitch, band_of(note.velocity)): note for note in by_length}
        self._bank.check_programs(program for program, _, _ in longest)
        for note in longest.values():
            Voice(
                note, start=0, gain_db=0, bank=self._bank, sample_rate=self._sample_rate
            ).prepare()

    def release(self, voice_id: int, end_s: float) -> None:
        if voice := self._voices.get(voice_id):
            voice.let_go(max(round(end_s * self._sample_rate), self.frame))

    def mix(self, outputs: dict[str, Samples], n_frames: int) -> None:
        """Add each role's next frames to its output, whose rows are left, right and send."""
        stop = self.frame + n_frames
        playing: dict[str, list[Voice]] = {}
        for voice in self._voices.values():
            if voice.start < stop and voice.stop > self.frame:
                playing.setdefault(ROLES[voice.note.part], []).append(voice)
        for role in sorted(playing):
            for bus in self._sum(playing[role], stop):
                self._place(bus, self._gains[role], outputs[role])
        self._voices = {key: voice for key, voice in self._voices.items() if voice.stop > stop}
        self.frame = stop

    def _sum(self, voices: list[Voice], stop: int) -> list[Samples]:
        """The mono voices and the stereo ones, each summed apart if there are any."""
        buses: dict[int, Samples] = {}
        for voice in voices:
            start = max(voice.start, self.frame)
            sound = voice.play(start, min(voice.stop, stop), self._scratch, self.dying)
            n_channels, n_frames = sound.shape
            if n_channels not in buses:
                rows = self._buses[:1] if n_channels == 1 else self._buses[1:]
                buses[n_channels] = rows[:, : stop - self.frame]
                rows.fill(0)
            at = start - self.frame
            buses[n_channels][:, at : at + n_frames] += sound
        return list(buses.values())

    def _place(self, bus: Samples, gains: tuple[float, float, float], output: Samples) -> None:
        scratch = self._scratch[0, : bus.shape[1]]
        left, right, send = gains
        output[0] += np.multiply(bus[0], left, out=scratch)
        output[1] += np.multiply(bus[-1], right, out=scratch)
        if send:
            middle = bus[0] if len(bus) == 1 else np.add(bus[0], bus[1], out=scratch)
            output[2] += np.multiply(middle, send / len(bus), out=scratch)


def _gains(channel: Channel) -> tuple[float, float, float]:
    """To the left, the right and the send. Panning keeps the power, and so the loudness."""
    level, angle = db_to_gain(channel.level_db), (channel.pan + 1) * math.pi / 4
    side = level * math.sqrt(2)
    return side * math.cos(angle), side * math.sin(angle), level * float(channel.send)
