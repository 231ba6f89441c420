"""Sums the sounding notes into a dry stereo signal and a mono reverb send."""

import itertools
import math
from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.notes import ROLES, Note
from moodgen.core.score import Channel, Mix
from moodgen.render.bank import Bank
from moodgen.render.curves import db_to_gain, ramps
from moodgen.render.voice import Voice

_LONGEST_SPAN = 16_384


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
        self.settled_frame = 0
        """No note will be released before this, so voices may be summed ahead as far as here."""
        self._faded: Mapping[str, float] = {}
        self._dying = range(0)
        self._sample_rate = sample_rate
        self._bank = bank
        self._voices: dict[int, tuple[_Strip, Voice]] = {}
        self._ids = itertools.count()
        self._scratch = np.empty((2, max(most_frames, _LONGEST_SPAN)), np.float32)
        self._summed = range(0)
        self._unsummed: list[tuple[_Strip, Voice]] = []
        self._sounding: dict[tuple[_Strip, int], Samples] = {}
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
        self._unsummed.append(self._voices[voice_id])
        return voice_id

    def release(self, voice_id: int, end_s: float) -> None:
        if voice_id in self._voices:
            self._voices[voice_id][1].let_go(
                max(round(end_s * self._sample_rate), self._summed.stop)
            )

    def die_away(self, frames: range) -> None:
        self._dying = frames
        for strip, voice in self._voices.values():
            if strip.layer == strip.role:
                voice.dying = voice.dying or frames

    def mix(self, outputs: dict[str, Samples], n_frames: int) -> None:
        """Add each role's next frames to its output, whose rows are left, right and send."""
        if self.frame == self._summed.stop:
            # A short span costs a voice nearly as much as a long one. The first is not a block.
            settled = min(self.settled_frame - self.frame, _LONGEST_SPAN) if self.frame else 0
            self._summed = range(self.frame, self.frame + max(settled // n_frames, 1) * n_frames)
            self._voices = {
                k: each for k, each in self._voices.items() if each[1].stop > self.frame
            }
            self._unsummed, self._sounding = list(self._voices.values()), {}
        for strip, voice in sorted(self._unsummed, key=itemgetter(0)):
            self._sum(strip, voice)
        self._unsummed = []
        faded, at = self._faded if self.frame else self.fades, self.frame - self._summed.start
        for (strip, _), bus in self._sounding.items():
            fade = faded.get(strip.layer, 1.0), self.fades.get(strip.layer, 1.0)
            if any(fade):
                sound = bus[:, at : at + n_frames]
                if fade != (1, 1):
                    sound *= ramps(np.array(fade), n_frames)
                self._place(sound, strip.gains, outputs[strip.role])
        self.frame, self._faded = self.frame + n_frames, self.fades

    def _sum(self, strip: _Strip, voice: Voice) -> None:
        """Add a voice to its strip's bus, of which there is one for mono and one for stereo."""
        span = self._summed
        start, stop = max(voice.start, span.start), min(voice.stop, span.stop)
        if start >= stop:
            return
        sound = voice.play(start, stop, self._scratch)
        key = strip, len(sound)
        if key not in self._sounding:
            self._sounding[key] = np.zeros((len(sound), len(span)), np.float32)
        at = start - span.start
        self._sounding[key][:, at : at + sound.shape[1]] += sound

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
