"""The notes of one mood: its loop, the intro and ending that join it, and its stingers."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from moodgen.baking.order import Level, checked_name
from moodgen.compose.form import PHRASE_BARS
from moodgen.compose.stinger import play_stinger
from moodgen.core.errors import MoodgenError
from moodgen.core.notes import Note, Notes
from moodgen.core.score import Ending, Score
from moodgen.engine.clip import compose_score, composer_for
from moodgen.engine.level import default_lufs, note_gain_db
from moodgen.engine.timeline import RING_S
from moodgen.render.presets import LONGEST_RING_S

_LONGEST_INTRO_S = 10.0
"""A slower intro has two bars and not four."""
_SETTLING_S = 0.5
_STINGER_RING_S = 0.6
"""For the instruments' releases, before the room has its turn."""


class Scores(NamedTuple):
    loop: Score
    intro: Score
    ending: Score
    """It opens with `run_up_s` of the loop, which is rendered for its tails and then cut off."""
    run_up_s: int
    stingers: dict[str, Score]

    @property
    def programs(self) -> set[int]:
        scores = (self.loop, self.intro, self.ending, *self.stingers.values())
        return {program for score in scores for program in score.notes.program.tolist()}


def compose_level(level: Level) -> Scores:
    request = level.request
    title = f"{level.name} ({request.style.name}, seed {request.seed})"
    loop = compose_score(level.timeline("whole", level.n_bars), title=title)
    if not len(loop.notes):
        raise MoodgenError(
            f"the mood {level.name!r} would be silent, as the roles that remain rest in it;"
            " leave out fewer"
        )
    run_up_s = math.ceil(loop.mix.reverb_s + _SETTLING_S)
    ending = _ending(level, loop, run_up_s)
    return Scores(loop, _intro(level, loop), ending, run_up_s, _stingers(level, loop))


def _intro(level: Level, loop: Score) -> Score:
    """A vamp, and then the loop's own last bar, whose tails are what the loop opens with."""
    beats, bar_s = loop.metre.beats, level.bar_s
    n_bars = PHRASE_BARS if PHRASE_BARS * bar_s <= _LONGEST_INTRO_S else 2
    vamp = compose_score(level.timeline("intro", PHRASE_BARS), title=f"{loop.title}: intro")
    turn_s = (n_bars - 1) * bar_s
    rows = [
        note._replace(length_s=min(note.length_s, turn_s - note.onset_s))
        for note in vamp.notes[vamp.notes.onset_beats < (n_bars - 1) * beats]
    ]
    last_bar = loop.notes[loop.notes.onset_beats >= (level.n_bars - 1) * beats]
    rows += _moved(last_bar, n_bars * bar_s - loop.seconds)
    return replace(vamp, notes=Notes.from_rows(rows), seconds=n_bars * bar_s, loop=False)


def _ending(level: Level, loop: Score, run_up_s: int) -> Score:
    ring_s = max(level.bar_s, RING_S) + loop.mix.reverb_s / 2
    timeline = level.timeline("ending", PHRASE_BARS, (PHRASE_BARS - 1) * level.bar_s + ring_s)
    close = compose_score(timeline, title=f"{loop.title}: ending")
    assert close.ending
    rows = _moved(close.notes, run_up_s)
    for laps in range(1, math.ceil((run_up_s + LONGEST_RING_S) / loop.seconds) + 1):
        start_s = run_up_s - laps * loop.seconds
        rows += _moved(loop.notes[loop.notes.end_s + start_s > -LONGEST_RING_S], start_s)
    return replace(
        close,
        notes=Notes.from_rows(rows),
        beat_times_s=close.beat_times_s + run_up_s,
        seconds=close.seconds + run_up_s,
        ending=Ending(*(at_s + run_up_s for at_s in close.ending)),
        # It keeps the loop's gain, and is not levelled as a short clip would be.
        lufs=None,
    )


def _moved(notes: Notes, by_s: float) -> list[Note]:
    return list(replace(notes, onset_s=notes.onset_s + by_s))


def _stingers(level: Level, loop: Score) -> dict[str, Score]:
    """They cannot know the loop's chord, so they are played over the piece's last: the tonic."""
    timeline, style = level.timeline("ending", 1), level.request.style
    cues, composer = timeline.at(0)[0], composer_for(timeline)
    composer.next_beat(cues)
    scores = {}
    for name, stinger in style.stingers.table.items():
        notes, played_at, _ = play_stinger(stinger, composer, step=0, tempo_bpm=level.tempo_bpm)
        if not notes:
            continue
        # As in live play, it is struck hard, but is as loud as the mood that it interrupts.
        gain_db = note_gain_db(style, played_at) + default_lufs(cues)
        end_s = max(note.onset_s + note.length_s for note in notes)
        scores[checked_name("stinger", name)] = replace(
            loop,
            title=f"{loop.title}: {name}",
            notes=Notes.from_rows(notes),
            gain_db=np.full_like(loop.gain_db, gain_db + stinger.level_db),
            seconds=end_s + _STINGER_RING_S + loop.mix.reverb_s,
            loop=False,
        )
    return scores
