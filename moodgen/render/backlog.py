"""Recording notes before they are played, on any number of threads."""

import contextlib
import math
import threading
from collections.abc import Iterable

from moodgen.core.errors import MoodgenError
from moodgen.core.notes import Note
from moodgen.render.bank import Bank
from moodgen.render.presets import band_of
from moodgen.render.recordings import NOTE_CACHE, Key
from moodgen.render.voice import Voice


class Backlog:
    """The sounds of some notes, each to be recorded once, at its longest, the earliest first."""

    def __init__(self, notes: Iterable[Note], *, bank: Bank, sample_rate: int) -> None:
        sounds: dict[tuple[int, int, int], tuple[float, Note]] = {}
        for note in notes:
            sound = note.program, note.pitch, band_of(note.velocity)
            first_s, longest = sounds.get(sound, (math.inf, note))
            longest = note if note.length_s > longest.length_s else longest
            sounds[sound] = min(first_s, note.onset_s), longest
        bank.check_programs(program for program, _, _ in sounds)
        self._waiting = sorted(sounds.values(), reverse=True)
        n_known = sum(Key(bank, sample_rate, *sound) in NOTE_CACHE for sound in sounds)
        self.mostly_new = 2 * n_known < len(sounds)
        self._bank, self._sample_rate = bank, sample_rate
        self._lock = threading.Lock()

    def record(self, until_s: float = math.inf) -> None:
        """Record those that first sound before this time, unless another thread has begun to."""
        while note := self._take(until_s):
            Voice(
                note, start=0, gain_db=0, bank=self._bank, sample_rate=self._sample_rate
            ).prepare()

    def record_in_background(self) -> None:
        """Whatever is not done, the thread that plays will do, and it can report a fault."""

        def record() -> None:
            with contextlib.suppress(MoodgenError):
                self.record()

        with contextlib.suppress(RuntimeError):
            threading.Thread(target=record, name="moodgen-recording").start()

    def _take(self, until_s: float) -> Note | None:
        with self._lock:
            due = self._waiting and self._waiting[-1][0] < until_s
            return self._waiting.pop()[1] if due else None
