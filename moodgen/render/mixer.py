"""Sums the sounding notes into a dry stereo signal and a mono reverb send."""

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.notes import ROLES, Note
from moodgen.core.score import Channel, Mix
from moodgen.render.bank import Bank
from moodgen.render.curves import db_to_gain, ramps
from moodgen.render.voice import Voice


class _Strip(NamedTuple):
    """Voices that share one are summed before they are placed."""

    role: str
    layer: str
    gains: tuple[float, float, float]


class Mixer:
    def __init__(self, mix: Mix, *, sample_rate: int, bank: Bank, most_frames: int) -> None:
        self.frame = 0
        """The first frame that has not been mixed."""
        self.fades: Mapping[str, float] = {}
        """The gain that each layer is to have by the end of the next frames mixed."""
        self._faded: Mapping[str, float] = {}
        self._dying = range(0)
        self._sample_rate = sample_rate
        self._bank = bank
        self._voices: dict[int, tuple[_Strip, Voice]] = {}
        self._ids = itertools.count()
        self._scratch = np.empty((2, most_frames), np.float32)
        self._buses = np.empty((3, most_frames), np.float32)
        self._gains: dict[str, tuple[float, float, float]] = {}
        self.place(mix)

    def place(self, mix: Mix) -> None:
        """Set the level, pan and send of notes that are added from now on."""
        self._gains |= {role: _gains(channel) for role, channel in mix.channels.items()}

    def add(self, note: Note, gain_db: float, layer: str | None) -> int:
        self._bank.check_programs((note.program,))
        start = round(note.onset_s * self._sample_rate)
        if self.frame:
            start = max(start, self.frame)
        voice = Voice(
            note, start=start, gain_db=gain_db, bank=self._bank, sample_rate=self._sample_rate
        )
        if self._dying and start < self._dying.stop and not layer:
            voice.dying = self._dying
        voice_id, role = next(self._ids), ROLES[note.part]
        self._voices[voice_id] = (_Strip(role, layer or role, self._gains[role]), voice)
        return voice_id

    def release(self, voice_id: int, end_s: float) -> None:
        if voice_id in self._voices:
            self._voices[voice_id][1].let_go(max(round(end_s * self._sample_rate), self.frame))

    def die_away(self, frames: range) -> None:
        self._dying = frames
        for strip, voice in self._voices.values():
            if strip.layer == strip.role:
                voice.dying = voice.dying or frames

    def mix(self, outputs: dict[str, Samples], n_frames: int) -> None:
        """Add each role's next frames to its output, whose rows are left, right and send."""
        stop = self.frame + n_frames
        playing: dict[_Strip, list[Voice]] = {}
        for strip, voice in self._voices.values():
            if voice.start < stop and voice.stop > self.frame:
                playing.setdefault(strip, []).append(voice)
        faded = self._faded if self.frame else self.fades
        for strip in sorted(playing):
            fade = faded.get(strip.layer, 1.0), self.fades.get(strip.layer, 1.0)
            for bus in self._sum(playing[strip], stop) if any(fade) else ():
                if fade != (1, 1):
                    bus *= ramps(np.array(fade), n_frames)
                self._place(bus, strip.gains, outputs[strip.role])
        self._voices = {key: each for key, each in self._voices.items() if each[1].stop > stop}
        self.frame, self._faded = stop, self.fades

    def _sum(self, voices: list[Voice], stop: int) -> list[Samples]:
        """The mono voices and the stereo ones, each summed apart if there are any."""
        buses: dict[int, Samples] = {}
        for voice in voices:
            start = max(voice.start, self.frame)
            sound = voice.play(start, min(voice.stop, stop), self._scratch)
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
