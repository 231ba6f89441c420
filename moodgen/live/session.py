"""One connection: its messages are taken strictly in order, so a script always gets one result."""

import asyncio
import base64
import time
from collections.abc import Callable

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from moodgen.core.errors import MoodgenError, checked_integer
from moodgen.engine.stream.commands import Command
from moodgen.engine.stream.engine import Engine
from moodgen.live import messages
from moodgen.live.hub import Hub

MESSAGE_FRAMES = 2048
"""16 KiB of stereo float32, which the smallest client buffers take."""
LONGEST_PULL_S = 600

_TURN_S = 0.002
"""Work after which the other connections get a turn."""
_FAIR_LEAD_S = 2.0
"""A client that is further ahead of the clock than this is not listening live, and can wait."""
_LONGEST_ERROR = 400


class Session:
    def __init__(self, socket: WebSocket, hub: Hub) -> None:
        self._socket, self._hub = socket, hub
        self._worked_s = 0.0
        self._served_until = 0.0

    async def run(self) -> None:
        try:
            while (received := await self._socket.receive())["type"] == "websocket.receive":
                began = time.thread_time()
                try:
                    message = messages.checked_message(
                        received.get("text") or received.get("bytes") or ""
                    )
                    self._worked_s += time.thread_time() - began
                    await self._answer(message)
                except MoodgenError as error:
                    await self._say("error", message=str(error)[:_LONGEST_ERROR])
                await self._give_way(_TURN_S / 20)
        finally:
            self._hub.engines.pop(self, None)

    async def _answer(self, message: messages.Request | Command) -> None:
        match message:
            case messages.About():
                await self._say("about", **self._hub.about())
            case messages.Shutdown():
                self._hub.stop()
                await self._socket.close()
                raise WebSocketDisconnect
            case messages.Start():
                # Its presets load on another thread, while the other clients play on.
                engine = await asyncio.to_thread(self._hub.new_engine, message)
                self._hub.engines[self] = engine
                await self._say(
                    "started",
                    style=engine.style,
                    seed=engine.seed,
                    sample_rate=engine.sample_rate,
                    stingers=engine.stingers,
                    **engine.mood._asdict(),
                )
            case messages.Pull(frames):
                await self._pull(frames)
            case messages.GetState():
                await self._say("state", state=self._engine.state())
            case messages.GetMidi(seconds):
                await self._say("midi", **await self._aside(_midi, seconds))
            case messages.Analyse(seconds):
                await self._say("analysis", **await self._aside(_reading, seconds))
            case _:
                began = time.thread_time()
                self._engine.send(message)
                self._worked_s += time.thread_time() - began

    @property
    def _engine(self) -> Engine:
        if self not in self._hub.engines:
            raise MoodgenError('nothing is playing yet; send {"type": "start"} first')
        return self._hub.engines[self]

    async def _pull(self, frames: object) -> None:
        engine = self._engine
        left = checked_integer("frames", frames, 0, LONGEST_PULL_S * engine.sample_rate)
        while left:
            began = time.perf_counter()
            block = engine.read(min(left, MESSAGE_FRAMES))
            worked_s = time.perf_counter() - began
            left -= len(block)
            for event in self._hub.events_of(engine):
                await self._socket.send_text(msgspec.json.encode(event).decode())
            # This waits while the client's side is full, so nothing piles up here.
            await self._socket.send_bytes(block.astype("<f4", copy=False).tobytes())
            now = time.monotonic()
            until = max(self._served_until, now) + len(block) / engine.sample_rate
            self._served_until = min(until, now + 2 * _FAIR_LEAD_S)
            await self._give_way(worked_s)

    async def _aside(self, work: "Work", seconds: float) -> dict[str, object]:
        """Slow answers are made on another thread, and count as time taken from the others."""
        began = time.perf_counter()
        answer = await asyncio.to_thread(work, self._engine, seconds)
        self._served_until = max(self._served_until, time.monotonic()) + _FAIR_LEAD_S / 8
        await self._give_way(time.perf_counter() - began)
        return answer

    async def _give_way(self, worked_s: float) -> None:
        """A greedy client rests for as long as it works, once for each other client."""
        self._worked_s += worked_s
        if self._worked_s >= _TURN_S:
            greedy = self._served_until > time.monotonic() + _FAIR_LEAD_S
            rest_s = greedy * self._worked_s * (self._hub.n_connections - 1)
            self._worked_s = 0.0
            await asyncio.sleep(rest_s)

    async def _say(self, kind: str, **fields: object) -> None:
        await self._socket.send_text(msgspec.json.encode({"type": kind, **fields}).decode())


Work = Callable[[Engine, float], dict[str, object]]


def _midi(engine: Engine, seconds: float) -> dict[str, object]:
    return {"base64": base64.b64encode(engine.recent(seconds).midi_bytes()).decode()}


def _reading(engine: Engine, seconds: float) -> dict[str, object]:
    from moodgen.analysis.analyse import analyse

    passage = engine.recent(seconds)
    if not len(passage.notes):
        return {"frame": engine.frame, "valence": None, "arousal": None, "mood": None}
    heard = analyse(passage.notes)
    return {
        "frame": engine.frame,
        "valence": heard.valence,
        "arousal": heard.arousal,
        "mood": heard.mood,
    }
