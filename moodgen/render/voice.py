"""One sounding note: a recording, with its entry, swell and release."""

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.notes import FIRST_KIT, Note, swell_gain
from moodgen.render.bank import Bank
from moodgen.render.curves import fade_in, ramps
from moodgen.render.presets import (
    BAND_VELOCITIES,
    LINE_VELOCITY,
    Release,
    measured_preset,
    release_curve,
)
from moodgen.render.recordings import NOTE_CACHE, Key, Recording

LONGEST_NOTE_S = 60.0
"""A note held for longer is let go, which bounds the size of a recording."""

_CHOKE = Release(db_per_s=600.0, ring_s=0.08)
_OPEN_HAT = 46
_ORCHESTRA_KIT, _ORCHESTRA_OPEN_HAT = FIRST_KIT + 48, 29
_SWELL_STEP = 1024


class Voice:
    """Frames count from the renderer's start."""

    def __init__(self, note: Note, *, start: int, bank: Bank, sample_rate: int) -> None:
        preset = measured_preset(bank, note.program)
        band = min(max((note.velocity - 8) // 16, 0), len(BAND_VELOCITIES) - 1)
        self.note = note
        self.start = start
        self._key = Key(bank, sample_rate, note.program, note.pitch, band)
        self._gain = (note.velocity / LINE_VELOCITY) ** 2
        self._recording: Recording | None = None
        hat = _ORCHESTRA_OPEN_HAT if note.program == _ORCHESTRA_KIT else _OPEN_HAT
        choked = note.program >= FIRST_KIT and note.pitch == hat
        release = _CHOKE if choked else preset.releases[note.pitch // 12]
        self._release = release_curve(release, sample_rate)
        self._open = note.length_s > LONGEST_NOTE_S
        self._held = round(min(note.length_s, LONGEST_NOTE_S) * sample_rate)
        if note.program >= FIRST_KIT and not choked:
            self._held = 0
        self.stop = start + self._held + len(self._release)
        """The frame from which it is silent."""

    def let_go(self, frame: int) -> None:
        self._open = False
        self._held = min(self._held, max(frame - self.start, 0))
        self.stop = min(self.stop, self.start + self._held + len(self._release))

    def play(self, start: int, stop: int, scratch: Samples) -> Samples:
        """Its sound over these frames, as (channels, frames), written in `scratch`.

        The span lies within the voice's own. The result is shorter if the note dies in it.
        """
        first, last = start - self.start, stop - self.start
        recording = self._recorded(last if self._open else self.stop - self.start)
        skip, n_fade = recording.entries[self.note.slurred]
        source = recording.samples[:, skip + first : skip + last]
        if source.shape[1] < last - first:
            last = first + source.shape[1]
            self.stop = self.start + last
        out = scratch[: len(source), : last - first]
        out[:] = source
        gain = self._gain * recording.scale
        if self.note.swell_s > 0:
            points = np.arange(first // _SWELL_STEP, last // _SWELL_STEP + 2) * _SWELL_STEP
            gains = gain * swell_gain(points / (self.note.swell_s * self._key.sample_rate))
            out *= ramps(gains, _SWELL_STEP)[first % _SWELL_STEP :][: last - first]
        else:
            out *= gain
        if first < n_fade:
            out[:, : n_fade - first] *= fade_in(n_fade)[first:last]
        if last > self._held:
            begin = max(first, self._held)
            out[:, begin - first :] *= self._release[begin - self._held : last - self._held]
        return out

    def _recorded(self, n_frames: int) -> Recording:
        recording = self._recording or NOTE_CACHE.get(self._key, n_frames)
        n_frames += recording.entries[self.note.slurred].skip_frames
        if not recording.covers(n_frames):
            recording = NOTE_CACHE.get(self._key, n_frames)
        self._recording = recording
        return recording
