"""A stream's fixed blocks as reads of any length, with the commands and events between them."""

import threading
import warnings
from collections import deque

import numpy as np
from msgspec.structs import replace

from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError
from moodgen.core.score import Score
from moodgen.engine.stream.commands import Command
from moodgen.engine.stream.desk import Event
from moodgen.engine.stream.stored import Log, Place, sealed
from moodgen.engine.stream.stream import Stream
from moodgen.styles.schema import Style

_MOST_EVENTS = 4096
_MOST_COMMANDS = 1_000_000


class Playhead:
    """One thread reads, and any thread may call the rest. Commands go into `log`, if any."""

    def __init__(self, stream: Stream, log: Log | None) -> None:
        self.frame = 0
        """How many frames have been read."""
        self._stream, self._log = stream, log
        self._lock = threading.Lock()
        self._orders: deque[tuple[Command, Style | None]] = deque()
        self._events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self._unread: Samples = np.empty((0, 2), np.float32)
        self._rendered = self._heard = 0
        self._in_music = False

    def read(self, n_frames: int) -> Samples:
        out, done = np.empty((n_frames, 2), np.float32), 0
        while done < n_frames:
            with self._lock:
                if not len(self._unread):
                    self._render()
                part = self._unread[: n_frames - done]
                self._unread = self._unread[len(part) :]
                out[done : done + len(part)] = part
                done += len(part)
                self.frame += len(part)
                self._heard += len(part) * self._in_music
                self._stamp_events()
        return out

    def send(self, command: Command, style: Style | None) -> None:
        """`style` is the one that the command names, if it does. This never waits for a read."""
        self._orders.append((command, style))
        if self._lock.acquire(blocking=False):
            try:
                self._obey()
            finally:
                self._lock.release()

    def events(self) -> list[Event]:
        with self._lock:
            events = list(self._events)
            self._events.clear()
        return events

    def state(self) -> str:
        stream = self._stream
        with self._lock:
            self._obey()
            return sealed(
                Place(sample_rate=stream.sample_rate, heard_s=self._heard_s, desk=stream.desk)
            )

    def recent(self, seconds: float) -> Score:
        conductor = self._stream.conductor
        with self._lock:
            transcript, end_s = conductor.transcript.copy(), self._heard_s
        return transcript.score(conductor.player.metre, start_s=end_s - seconds, end_s=end_s)

    def log(self) -> Log:
        """A copy, up to the last frame read."""
        if not self._log:
            raise MoodgenError("this engine keeps no log; make it with log=True")
        with self._lock:
            log = replace(self._log, n_frames=self.frame, commands=list(self._log.commands))
        if len(log.commands) == _MOST_COMMANDS:
            log.n_frames = min(log.n_frames, log.commands[-1][0])
            warnings.warn(f"the take stops after {_MOST_COMMANDS:,} commands", stacklevel=3)
        return log

    @property
    def _heard_s(self) -> float:
        return self._stream.origin_s + self._heard / self._stream.sample_rate

    def _obey(self) -> None:
        while self._orders:
            command, style = self._orders.popleft()
            if self._log and len(self._log.commands) < _MOST_COMMANDS:
                self._log.commands.append((self._rendered, command))
            self._stream.conductor.obey(command, style)

    def _render(self) -> None:
        self._obey()
        block, n_frames = self._stream.next_block(), self._stream.block_frames
        self._unread = np.zeros((n_frames, 2), np.float32) if block is None else block
        self._rendered += n_frames
        self._in_music = block is not None

    def _stamp_events(self) -> None:
        desk, origin_s, rate = self._stream.desk, self._stream.origin_s, self._stream.sample_rate
        while desk.events and (frame := round((desk.events[0][0] - origin_s) * rate)) < self._heard:
            event = desk.events.pop(0)[1]
            if event["type"] in ("section", "chord"):
                desk.standing[event["type"]] = event
            self._events.append(
                {"type": event["type"], "frame": max(frame, 0) + self.frame - self._heard} | event
            )
