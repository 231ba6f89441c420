"""One sounding note: a recording, with its entry, swell and release."""

import numpy as np

from moodgen.core.arrays import FloatArray, Samples
from moodgen.core.notes import FIRST_KIT, Note, swell_gain
from moodgen.render.bank import Bank
from moodgen.render.curves import db_to_gain, fade_in, ramps
from moodgen.render.presets import LINE_VELOCITY, Release, band_of, measured_preset, release_curve
from moodgen.render.recordings import NOTE_CACHE, Key, Recording

LONGEST_NOTE_S = 60.0
"""A note held for longer is let go, which bounds the size of a recording."""

_CHOKE = Release(db_per_s=600.0, ring_s=0.08)
_OPEN_HAT = 46
_ORCHESTRA_KIT, _ORCHESTRA_OPEN_HAT = FIRST_KIT + 48, 29
_SWELL_STEP = 1024
_DIMINUENDO_POWERS = {"bowed": 1.3, "blown": 1.3, "held": 1.3, "plucked": 1.0}
"""Of the share of the last chord that is left. Amplified strings hardly decay by themselves."""


class Voice:
    """Frames count from the renderer's start."""

    def __init__(
        self, note: Note, *, start: int, gain_db: float, bank: Bank, sample_rate: int
    ) -> None:
        self.note = note
        self.start = start
        self.dying: range | None = None
        """The frames over which it falls to nothing, unless it decays fast by itself."""
        self._preset = measured_preset(bank, note.program)
        self._key = Key(bank, sample_rate, note.program, note.pitch, band_of(note.velocity))
        self._gain = (note.velocity / LINE_VELOCITY) ** 2 * db_to_gain(gain_db)
        self._diminuendo_power = _DIMINUENDO_POWERS.get(self._preset.instrument.manner, 0.0)
        self._recording: Recording | None = None
        hat = _ORCHESTRA_OPEN_HAT if note.program == _ORCHESTRA_KIT else _OPEN_HAT
        self._choked = note.program >= FIRST_KIT and note.pitch == hat
        self._open = note.length_s > LONGEST_NOTE_S
        rings_freely = note.program >= FIRST_KIT and not self._choked
        self._hold(0 if rings_freely else round(min(note.length_s, LONGEST_NOTE_S) * sample_rate))
        self.stop = start + self._held + len(self._release)
        """The frame from which it is silent."""

    def let_go(self, frame: int) -> None:
        self._open = False
        self._hold(min(self._held, max(frame - self.start, 0)))
        self.stop = min(self.stop, self.start + self._held + len(self._release))

    def prepare(self) -> None:
        """Record all of it now."""
        self._recorded(self.stop - self.start)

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
        gain, dying = self._gain * recording.scale, self.dying
        if dying and (stop < dying.start - _SWELL_STEP or not self._diminuendo_power):
            dying = None
        if self.note.swell_s > 0 or dying:
            points = np.arange(first // _SWELL_STEP, last // _SWELL_STEP + 2) * _SWELL_STEP
            gains = gain * self._expression(points.astype(np.float64), dying)
            out *= ramps(gains, _SWELL_STEP)[first % _SWELL_STEP :][: last - first]
        else:
            out *= gain
        if first < n_fade:
            out[:, : n_fade - first] *= fade_in(n_fade)[first:last]
        if last > self._held:
            begin = max(first, self._held)
            out[:, begin - first :] *= self._release[begin - self._held : last - self._held]
        return out

    def _hold(self, n_frames: int) -> None:
        rate = self._key.sample_rate
        release = _CHOKE if self._choked else self._preset.release(self.note.pitch, n_frames / rate)
        self._held, self._release = n_frames, release_curve(release, rate)

    def _expression(self, ages: FloatArray, dying: range | None) -> FloatArray:
        """Its gain at so many frames from its start."""
        gains = np.ones(len(ages))
        if self.note.swell_s > 0:
            gains *= swell_gain(ages / (self.note.swell_s * self._key.sample_rate))
        if dying:
            left = np.interp(self.start + ages, (dying.start, dying.stop), (1, 0))
            gains *= left**self._diminuendo_power
        return gains

    def _recorded(self, n_frames: int) -> Recording:
        recording = self._recording or NOTE_CACHE.get(self._key, n_frames)
        n_frames += recording.entries[self.note.slurred].skip_frames
        if not recording.covers(n_frames):
            recording = NOTE_CACHE.get(self._key, n_frames)
        self._recording = recording
        return recording
