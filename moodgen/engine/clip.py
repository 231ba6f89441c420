"""Pulling the composer to the end, and collecting a score."""

from array import array
from itertools import starmap
from struct import Struct

import numpy as np
from msgspec.structs import replace

from moodgen.compose.composer import Composer
from moodgen.compose.performance import SHORTEST_S
from moodgen.compose.state import State
from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.core.notes import Note, Notes
from moodgen.core.progress import Progress
from moodgen.core.score import ChordMark, Ending, KeyMark, Score, Section
from moodgen.engine.level import default_lufs, master_gain_db
from moodgen.engine.timeline import Timeline, ring_s

_WIDTH = len(Note._fields)
_ROW = Struct(f"{_WIDTH}d")
_ONSET, _LENGTH, _SWELL = map(Note._fields.index, ("onset_s", "length_s", "swell_s"))
_LONGEST_HOLD_S = 6.0
_MEASURED_UNDER_S = 20.0
"""A phrase or two and a last chord can be far from a style's average level, and are soon played."""


def composer_for(timeline: Timeline) -> Composer:
    """A composer that is about to begin."""
    request = timeline.request
    brief = replace(
        request.brief,
        n_bars=timeline.n_bars,
        landing_step=timeline.landing_step,
        born=timeline.born,
        portion=timeline.portion,
    )
    return Composer(request.style, State(brief=brief))


def compose_score(timeline: Timeline, *, title: str, progress: Progress | None = None) -> Score:
    request, style, composer = timeline.request, timeline.request.style, composer_for(timeline)
    # A flat array of doubles: a day of music is two million notes.
    rows = array("d")
    times_s, gain_db, lufs, brightness = [0.0], [], [], []
    sections: list[Section] = []
    keys: list[KeyMark] = []
    chords: list[ChordMark] = []
    heard = None
    while not composer.finished:
        cues, strict_bpm = timeline.at(composer.clock_s)
        beat = composer.next_beat(cues, strict_bpm=strict_bpm)
        rows.frombytes(b"".join(starmap(_ROW.pack, beat.played.started)))
        for number, end_s in beat.played.ended:
            rows[number * _WIDTH + _LENGTH] = end_s - rows[number * _WIDTH + _ONSET]
        times_s.append(beat.played.end_s)
        if cues != heard:
            heard, beat_db, beat_lufs = cues, master_gain_db(style, cues), default_lufs(cues)
        gain_db.append(beat_db)
        lufs.append(beat_lufs)
        brightness.append(cues.brightness)
        chords += beat.chords
        if not keys or keys[-1][1:] != beat.key[1:]:
            keys = [*(key for key in keys if key.bar < beat.key.bar), beat.key]
        if beat.section:
            sections.append(beat.section)
            if progress:
                progress(beat.section.first_bar / timeline.n_bars)

    table = np.frombuffer(rows).reshape(-1, _WIDTH)
    if request.loop:
        seconds = times_s[-1]
        if request.seconds is not None and "tempo_bpm" not in request.pins:
            # What the nudge left over, where a jump in the path made it inexact.
            scale, seconds = request.seconds / seconds, request.seconds
            table[:, [_ONSET, _LENGTH, _SWELL]] *= scale
            times_s = [time_s * scale for time_s in times_s]
            sections = [each._replace(start_s=each.start_s * scale) for each in sections]
        release_s, ending = seconds, None
    else:
        last_downbeat = (timeline.n_bars - 1) * request.metre.beats
        landing = last_downbeat + timeline.landing_step / STEPS_PER_BEAT
        landing_s = float(np.interp(landing, range(len(times_s)), times_s))
        ring = ring_s(timeline, landing_s)
        seconds = request.seconds or landing_s + ring
        # The rest of the ring is for the instruments' releases and the room to die away.
        hold_s = max(ring - 0.4 - 0.5 * style.room.reverb_s, 0.45 * ring)
        release_s = landing_s + min(hold_s, _LONGEST_HOLD_S)
        ending = Ending(landing_s, release_s)
        table = table[table[:, _ONSET] < max(release_s - 0.5, landing_s + 0.15)]
    table[:, _LENGTH] = np.minimum(table[:, _LENGTH], release_s - table[:, _ONSET])
    notes = Notes.from_table(table[table[:, _LENGTH] > SHORTEST_S / 8])
    measured = ending and len(notes) and seconds < _MEASURED_UNDER_S
    return Score(
        title=title,
        notes=notes,
        metre=request.metre,
        beat_times_s=np.array(times_s),
        gain_db=np.array([*gain_db, gain_db[-1]]),
        # Each beat moves to its own brightness, so that none gives away the next.
        brightness=np.array([brightness[-1 if request.loop else 0], *brightness]),
        sections=tuple(sections),
        keys=tuple(keys),
        chords=tuple(chords),
        mix=style.mix,
        seconds=seconds,
        loop=request.loop,
        ending=ending,
        lufs=float(np.mean(lufs)) if measured else None,
    )
