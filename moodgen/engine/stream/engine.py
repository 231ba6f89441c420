"""`moodgen.Engine`: endless music that a program steers while it plays."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Self

from moodgen.compose.state import State
from moodgen.core.arrays import Samples
from moodgen.core.cues import Cues
from moodgen.core.errors import MoodgenError, checked_flag, checked_integer, checked_number
from moodgen.core.filenames import PathLike
from moodgen.core.mood import Mood, MoodLike
from moodgen.engine.request import checked_path, checked_request
from moodgen.engine.stream import commands
from moodgen.engine.stream.commands import Command, When, checked_name
from moodgen.engine.stream.desk import Desk, Event, first_faders
from moodgen.engine.stream.player import StyleFinder
from moodgen.engine.stream.playhead import Playhead
from moodgen.engine.stream.stored import Log, Place, release, unsealed
from moodgen.engine.stream.stream import Stream
from moodgen.engine.stream.take import Passage, Take
from moodgen.engine.stream.transcript import Transcript
from moodgen.engine.stream.warming import in_background, style_programs, warm_style
from moodgen.formats.audio_write import checked_rate
from moodgen.render.bank import checked_bank
from moodgen.styles.load import load_style
from moodgen.styles.schema import Style

LIVE_RATE = 48_000
RECENT_S = 120.0
LONGEST_READ_S = 3600
_LARGEST_STATE_BYTES = 1 << 20


class Engine:
    """One thread reads; any thread may steer. A command takes effect within 50 ms of the last
    frame read. The arguments that it shares with `moodgen.generate` mean the same.

    With `log`, `take` gives the performance so far. With `note_events`, `events` has each note.
    `styles` maps names to style files; no style outside it can then be named, or restored.
    """

    def __init__(
        self,
        valence: float | None = None,
        arousal: float | None = None,
        *,
        mood: MoodLike | None = None,
        style: PathLike = "piano",
        seed: int | None = None,
        sample_rate: int = LIVE_RATE,
        cues: Mapping[str, float | str] | None = None,
        key: str | None = None,
        metre: str | None = None,
        instruments: Mapping[str, str] | None = None,
        without: Iterable[str] = (),
        soundfont: PathLike | None = None,
        styles: Mapping[str, PathLike] | None = None,
        log: bool = False,
        note_events: bool = False,
    ) -> None:
        request = checked_request(
            checked_path(valence, arousal, mood, None),
            style=_style_file(styles, style),
            seed=seed,
            cues=cues,
            key=key,
            metre=metre,
            instruments=instruments,
            without=without,
        )
        desk = Desk(
            style=os.fspath(style),
            fingerprint=request.style.fingerprint,
            pins=dict(request.pins),
            composer=State(brief=request.brief),
            faders=first_faders(request.path.moods[0]),
        )
        place = Place(sample_rate=checked_rate(sample_rate), heard_s=0.0, desk=desk)
        self._open(place, styles, soundfont, log=log, note_events=note_events)

    @classmethod
    def restore(
        cls,
        state: str | bytes,
        *,
        sample_rate: int | None = None,
        soundfont: PathLike | None = None,
        styles: Mapping[str, PathLike] | None = None,
        log: bool = False,
        note_events: bool = False,
    ) -> Self:
        """An engine that plays on from where `state` was taken. It is not paused."""
        place = unsealed(state, Place, what="an engine's state", most_bytes=_LARGEST_STATE_BYTES)
        place.sample_rate = checked_rate(place.sample_rate if sample_rate is None else sample_rate)
        place.desk.paused = False
        place.desk.events[:0] = [(place.heard_s, event) for event in place.desk.standing.values()]
        engine = cls.__new__(cls)
        engine._open(place, styles, soundfont, log=log, note_events=note_events)
        return engine

    def _open(
        self,
        place: Place,
        styles: Mapping[str, PathLike] | None,
        soundfont: PathLike | None,
        *,
        log: bool,
        note_events: bool,
    ) -> None:
        self.sample_rate, self.seed = place.sample_rate, place.desk.composer.brief.seed
        self._find_style: StyleFinder = lambda name: load_style(_style_file(styles, name))
        self._bank = checked_bank(soundfont)
        kept: Log | None = None
        if checked_flag("log", log):
            kept = Log(release=release(), start=copy.deepcopy(place), n_frames=0, commands=[])
        self._stream = Stream(
            place,
            find_style=self._find_style,
            bank=self._bank,
            transcript=Transcript(keep_s=RECENT_S),
        )
        self._stream.conductor.note_events = checked_flag("note_events", note_events)
        player = self._stream.conductor.player
        self._latest_style = player.next_style or player.composer.style
        self._warming(player.composer.style)()
        self._stream.warm_up()
        self._playhead = Playhead(self._stream, kept)

    def read(self, n_frames: int) -> Samples:
        """The next frames: float32, of shape (n_frames, 2). How they are split changes nothing."""
        n_frames = checked_integer("frames", n_frames, 0, LONGEST_READ_S * self.sample_rate)
        return self._playhead.read(n_frames)

    def events(self) -> list[Event]:
        """What has happened in the frames read since the last call. The latest 4,096 are kept."""
        return self._playhead.events()

    def set_mood(
        self,
        valence: float | str | None = None,
        arousal: float | None = None,
        *,
        mood: MoodLike | None = None,
        over_s: float = 0.0,
        when: When = "now",
    ) -> None:
        """Glide to a point or a word. An axis that is left out carries on as it was."""
        if isinstance(valence, str) and arousal is None and mood is None:
            valence, mood = None, valence
        self.send(commands.SetMood(valence, arousal, mood, over_s, when))  # type: ignore[arg-type]

    def stinger(self, name: str, *, when: When | None = None) -> None:
        """Play victory, defeat, discovery or danger on the next beat, or hit at once."""
        self.send(commands.Sting(name, when))

    def set_layer(self, name: str, gain: float, *, over_s: float = 0.0, when: When = "now") -> None:
        """Fade a role, or the stingers, to a gain from 0 to 2. Each starts at 1."""
        self.send(commands.SetLayer(name, gain, over_s, when))

    def duck(self, db: float = 12.0, *, for_s: float | None = None, over_s: float = 0.1) -> None:
        """Lower everything by so many decibels, for a time or until `duck(0)`."""
        self.send(commands.Duck(db, for_s, over_s))

    def set_style(self, style: PathLike) -> None:
        """From the next bar, play in another style, in the same key and metre."""
        self.send(commands.SetStyle(os.fspath(style) if isinstance(style, os.PathLike) else style))

    def pause(self) -> None:
        """Fade out, and give silence while the music waits."""
        self.send(commands.Pause())

    def resume(self) -> None:
        self.send(commands.Resume())

    def restart(self) -> None:
        """Open a new movement: at the next bar, or once an ending has rung. It ends any pause."""
        self.send(commands.Restart())

    def end(self, bars: int = 2) -> None:
        """From the next bar, close in 1 to 4 bars. The `ended` event and silence follow."""
        self.send(commands.End(bars))

    def send(self, command: Command) -> None:
        """What each of the other commands calls. It never waits for a read."""
        style = None
        if isinstance(command, commands.SetStyle):
            style = self._find_style(command.style)
            if style.parts.table.keys() <= set(self._stream.desk.composer.brief.without):
                raise MoodgenError(
                    f"every role of {style.name} is left out; at least one must play"
                )
            in_background(self._warming(style))
            self._latest_style = style
        elif isinstance(command, commands.Sting):
            command.name = checked_name("stinger", command.name, self.stingers)
        self._playhead.send(command, style)

    @property
    def frame(self) -> int:
        """How many frames have been read."""
        return self._playhead.frame

    @property
    def stingers(self) -> list[str]:
        return list(self._latest_style.stingers.table)

    @property
    def style(self) -> str:
        """The name of the style that is playing."""
        return self._stream.conductor.player.composer.style.name

    @property
    def paused(self) -> bool:
        return self._stream.desk.paused

    @property
    def ended(self) -> bool:
        return self._stream.desk.ended

    @property
    def mood(self) -> Mood:
        """Where the glide has got to."""
        return self._stream.desk.mood_at(self._stream.desk.now_s)

    @property
    def cues(self) -> Cues:
        player = self._stream.conductor.player
        cues = player.cues_at(self._stream.desk.now_s)
        return cues._replace(tempo_bpm=player.tempo_bpm(cues))

    def state(self) -> str:
        """The place in the music after the last frame read, as JSON for `restore`."""
        return self._playhead.state()

    def recent(self, seconds: float = RECENT_S) -> Passage:
        """The notes of about the last so many seconds, up to 120, from a barline."""
        return Passage(self._playhead.recent(checked_number("seconds", seconds, 0, RECENT_S)))

    def take(self) -> Take:
        """The performance so far, of an engine made with `log=True`."""
        return Take(self._playhead.log(), find_style=self._find_style, bank=self._bank)

    def _warming(self, style: Style) -> Callable[[], None]:
        self._bank.check_programs(style_programs(style))
        return partial(warm_style, style, bank=self._bank, sample_rate=self.sample_rate)


def _style_file(styles: Mapping[str, PathLike] | None, name: PathLike) -> PathLike:
    return name if styles is None else styles[checked_name("style", name, styles)]
