"""All that live music remembers. Times are seconds of music played."""

import bisect
from typing import Any

import numpy as np
from msgspec import Struct

from moodgen.compose.state import State
from moodgen.core.mood import Mood
from moodgen.core.notes import ROLES, Note
from moodgen.core.score import KeyMark
from moodgen.engine.stream.commands import LAYERS, STINGER_LAYER

DUCK_DB = "duck_db"
UNDER = "under"
"""The fader of all the music under a stinger."""

Event = dict[str, Any]
"""Its `type`, its `frame`, and the fields of that type. The protocol sends the same."""


class Fader(Struct, frozen=True):
    """Straight lines between timed values, held before the first and after the last."""

    times_s: tuple[float, ...]
    values: tuple[float, ...]

    def at(self, time_s: float) -> float:
        if time_s >= self.times_s[-1]:
            return self.values[-1]
        return float(np.interp(time_s, self.times_s, self.values))

    def then(self, now_s: float, start_s: float, *points: tuple[float, float]) -> "Fader":
        """As it is until `start_s`, and from there through new points."""
        kept = [now_s, *(time_s for time_s in self.times_s if now_s < time_s < start_s), start_s]
        return Fader(*zip(*((time_s, self.at(time_s)) for time_s in kept), *points, strict=True))


def first_faders(mood: Mood) -> dict[str, Fader]:
    values = {**mood._asdict(), DUCK_DB: 0.0, **dict.fromkeys((UNDER, *LAYERS), 1.0)}
    return {name: Fader((0.0,), (value,)) for name, value in values.items()}


class LiveNote(Struct, array_like=True, gc=False):
    number: int
    """The composer's, or a negative one in a stinger."""
    note: Note
    """Its length is what is expected, until `settled`."""
    gain_db: float
    settled: bool = False

    @property
    def end_s(self) -> float:
        return self.note.onset_s + self.note.length_s

    @property
    def in_stinger(self) -> bool:
        return self.number < 0

    @property
    def layer(self) -> str:
        return STINGER_LAYER if self.in_stinger else ROLES[self.note.part]


class Move(Struct, frozen=True):
    """A fader's move that waits for its beat or bar."""

    value: float
    over_s: float
    when: str


class Closing(Struct, frozen=True):
    """The ring of an ending's last chord."""

    start_s: float
    end_s: float


class Interruption(Struct, frozen=True):
    """A stinger has silenced the music, which comes back at a barline."""

    until_s: float
    concludes: bool
    """Whether it closes on the tonic, and so can serve as an ending."""


class Desk(Struct, kw_only=True):
    style: str
    """As the user named it."""
    fingerprint: str
    pins: dict[str, float]
    composer: State
    faders: dict[str, Fader]
    """`valence`, `arousal`, `DUCK_DB`, `UNDER`, and each layer's gain."""
    now_s: float = 0.0
    """All before this has gone to the renderer."""
    beat_s: float = 0.0
    """When the latest beat began."""
    paused: bool = False
    next_style: str | None = None
    anew: bool = False
    closing_bars: int = 0
    closing: Closing | None = None
    ended: bool = False
    interruption: Interruption | None = None
    key: KeyMark | None = None
    moves: dict[str, Move] = {}
    stingers: dict[str, str] = {}
    """Those that wait, and for what."""
    notes: list[LiveNote] = []
    """Those that are waiting, held, or lately released."""
    n_stinger_notes: int = 0
    stung_s: dict[str, float] = {}
    events: list[tuple[float, Event]] = []
    """Those not yet heard, in order."""
    standing: dict[str, Event] = {}
    """The latest `section` and `chord` that were heard."""

    def mood_at(self, time_s: float) -> Mood:
        return Mood(self.faders["valence"].at(time_s), self.faders["arousal"].at(time_s))

    def move(self, name: str, start_s: float, *points: tuple[float, float]) -> None:
        self.faders[name] = self.faders[name].then(self.now_s, start_s, *points)

    def gain_at(self, layer: str, time_s: float) -> float:
        under = 1.0 if layer == STINGER_LAYER else self.faders[UNDER].at(time_s)
        return under * self.faders[layer].at(time_s)

    def announce(self, at_s: float, kind: str, **fields: object) -> None:
        bisect.insort(self.events, (at_s, {"type": kind, **fields}), key=lambda each: each[0])
