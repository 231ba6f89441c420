"""A logged performance, which replays exactly, and the notes of one."""

import contextlib
import copy
import warnings
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError
from moodgen.core.filenames import PathLike, user_path
from moodgen.core.notes import Notes
from moodgen.core.score import Score
from moodgen.engine.export import MIDI_SUFFIXES, checked_outputs
from moodgen.engine.stream.commands import SetStyle
from moodgen.engine.stream.player import StyleFinder
from moodgen.engine.stream.stored import Log, release, sealed, unsealed
from moodgen.engine.stream.stream import Stream
from moodgen.engine.stream.transcript import Transcript
from moodgen.formats.audio_write import AUDIO_SUFFIXES, audio_file
from moodgen.formats.saving import checked_destination, replacing
from moodgen.render.bank import Bank, checked_bank
from moodgen.styles.load import load_style

_LARGEST_LOG_BYTES = 256 << 20


class Passage:
    """Notes that were played live. `moodgen.analyse` takes one."""

    def __init__(self, score: Score) -> None:
        self.score = score

    @property
    def notes(self) -> Notes:
        return self.score.notes

    def midi_bytes(self) -> bytes:
        from moodgen.formats.midi_write import midi_bytes

        return midi_bytes(self.score)


class Take(Passage):
    """Where an engine began, and each command with its frame."""

    def __init__(self, log: Log, *, find_style: StyleFinder, bank: Bank) -> None:
        self._log, self._find_style, self._bank = log, find_style, bank
        self.sample_rate, self.n_frames = log.start.sample_rate, log.n_frames

    @classmethod
    def load(cls, path: PathLike, *, soundfont: PathLike | None = None) -> Self:
        """Read a log that `save` wrote. Give the `soundfont` if the engine was given one."""
        try:
            with user_path(path).open("rb") as file:
                text = file.read(_LARGEST_LOG_BYTES + 1)
        except OSError as error:
            raise MoodgenError(f"cannot read {path}: {error.strerror}") from None
        log = unsealed(text, Log, what="a performance log", most_bytes=_LARGEST_LOG_BYTES)
        if log.release != release():
            warnings.warn(
                f"{path} was played by moodgen {log.release}, whose notes may differ", stacklevel=2
            )
        return cls(log, find_style=load_style, bank=checked_bank(soundfont))

    def blocks(self) -> Iterator[Samples]:
        """The samples that were read, pauses included."""
        stream = self._stream(Transcript(keep_s=0))
        silence = np.zeros((stream.block_frames, 2), np.float32)
        for frame in self._obeyed(stream):
            block = stream.next_block()
            yield (silence.copy() if block is None else block)[: self.n_frames - frame]

    def audio(self) -> Samples:
        return np.concatenate([np.empty((0, 2), np.float32), *self.blocks()])

    @cached_property
    def score(self) -> Score:  # type: ignore[override]
        """The notes, without the pauses."""
        stream = self._stream(transcript := Transcript(keep_s=np.inf))
        unread = 0
        for frame in self._obeyed(stream):
            if stream.conduct():
                unread = max(frame + stream.block_frames - self.n_frames, 0)
        end_s = stream.origin_s + (stream.music_frames - unread) / self.sample_rate
        return transcript.score(stream.conductor.player.metre, start_s=0, end_s=end_s)

    def save(self, *paths: PathLike) -> list[Path]:
        """Write the log (.json), the notes (.mid) or the sound, by suffix."""
        files = [self._checked(user_path(path)) for path in paths]
        if not files:
            raise MoodgenError("save needs a file name, such as 'take.json' or 'take.mid'")
        with contextlib.ExitStack() as stack:
            writers = []
            for path in files:
                if (suffix := path.suffix.lower()) in AUDIO_SUFFIXES:
                    sound = audio_file(path, sample_rate=self.sample_rate, n_frames=self.n_frames)
                    writers.append(stack.enter_context(sound))
                    continue
                with replacing(path) as draft:
                    draft.write_bytes(
                        self.midi_bytes() if suffix in MIDI_SUFFIXES else sealed(self._log).encode()
                    )
            for block in self.blocks() if writers else ():
                for write in writers:
                    write(block)
        return files

    def _checked(self, path: Path) -> Path:
        if (suffix := path.suffix.lower()) in AUDIO_SUFFIXES:
            checked_outputs([path], seconds=0, sample_rate=self.sample_rate, stems=False)
        elif suffix not in (".json", *MIDI_SUFFIXES):
            allowed = ", ".join((".json", *MIDI_SUFFIXES, *AUDIO_SUFFIXES))
            raise MoodgenError(f"cannot write {path}: a take's suffix must be one of {allowed}")
        return checked_destination(path)

    def _stream(self, transcript: Transcript) -> Stream:
        start = copy.deepcopy(self._log.start)
        return Stream(start, find_style=self._find_style, bank=self._bank, transcript=transcript)

    def _obeyed(self, stream: Stream) -> Iterator[int]:
        """The first frame of each block, once the commands before it are obeyed."""
        waiting = deque(self._log.commands)
        for frame in range(0, self.n_frames, stream.block_frames):
            while waiting and waiting[0][0] <= frame:
                command = waiting.popleft()[1]
                style = self._find_style(command.style) if isinstance(command, SetStyle) else None
                stream.conductor.obey(command, style)
            yield frame
            stream.desk.events.clear()
