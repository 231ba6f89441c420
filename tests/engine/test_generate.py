"""`moodgen.generate`: lengths, pins, choices and refusals."""

import math
import subprocess
import sys
import zlib

import numpy as np
import pytest

import moodgen
from moodgen.core.notes import ROLES


def written(piece, *roles):
    notes = piece.notes
    parts = [ROLES.index(role) for role in roles or ROLES]
    return sorted(
        (n.onset_beats, n.part, n.pitch, n.length_beats) for n in notes if n.part in parts
    )


def make(**arguments):
    defaults = {"valence": 0.2, "arousal": 0.1, "bars": 24, "seed": 5, "style": "orchestral"}
    return moodgen.generate(**defaults | arguments)


def test_the_same_arguments_give_the_same_piece_in_any_process_after_anything():
    program = (
        "import moodgen, zlib; p = moodgen.generate(mood='epic', style='orchestral', seed=9,"
        " seconds=8); print(zlib.crc32(p.midi_bytes()), zlib.crc32(p.audio()))"
    )
    fresh = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    moodgen.generate(mood="angry", style="orchestral", seed=1, seconds=8).audio()
    piece = moodgen.generate(mood="epic", style="orchestral", seed=9, seconds=8)
    assert fresh.stdout == f"{zlib.crc32(piece.midi_bytes())} {zlib.crc32(piece.audio())}\n"


def test_a_drawn_seed_gives_the_piece_again():
    piece = moodgen.generate(mood="calm", seconds=10)
    assert (
        moodgen.generate(mood=" Calm", seconds=10, seed=piece.seed).midi_bytes()
        == piece.midi_bytes()
    )


@pytest.mark.parametrize("n_bars", [*range(1, 14), 37, 59, 60, 61, 64, 77, 130])
@pytest.mark.parametrize("loop", [False, True])
def test_a_length_in_bars(n_bars, loop):
    assert len(make(bars=n_bars, loop=loop).bars) == n_bars


def test_a_pinned_tempo_is_strict_and_changes_nothing_else():
    free, pinned = make(), make(cues={"tempo_bpm": 90})
    assert pinned.cues == free.cues._replace(tempo_bpm=90)
    assert np.allclose(np.diff(pinned.score.beat_times_s), 60 / 90)
    assert written(pinned)[:-12] == written(free)[:-12]


@pytest.mark.parametrize("cue", ["dynamics", "articulation"])
def test_pinning_the_touch_changes_no_written_note(cue):
    assert written(make(cues={cue: 0.3})) == written(make(cues={cue: 0.9}))


def melody(piece):
    return piece.notes[piece.notes.part == 0]


MEASURES = {
    "tempo_bpm": (60, 160, lambda p: -p.seconds),
    "mode": ("minor", "major", lambda p: np.mean([c.numeral[0] in "IV" for c in p.score.chords])),
    "register": (60, 80, lambda p: melody(p).pitch.mean()),
    "articulation": (0.4, 1, lambda p: melody(p).length_s.mean()),
    "regularity": (0, 1, lambda p: -np.std(p.notes.onset_s - _on_the_grid(p))),
    "intervals": (0, 1, lambda p: np.isin(np.abs(np.diff(melody(p).pitch)), (3, 4, 5)).mean()),
    "dissonance": (0, 1, lambda p: np.mean(["(" in c.numeral for c in p.score.chords])),
    "density": (1, 7, lambda p: len(set(p.notes.onset_beats)) / p.seconds),
    "dynamics": (0, 1, lambda p: p.notes.velocity.mean()),
    "brightness": (0, 1, lambda p: np.diff(a := p.audio(16_000)[:, 0]).std() / a.std()),
}


def _on_the_grid(piece):
    times_s = piece.score.beat_times_s
    return np.interp(piece.notes.onset_beats, np.arange(len(times_s)), times_s)


@pytest.mark.parametrize("cue", moodgen.Cues._fields)
def test_each_cue_is_heard_in_the_music(cue):
    low, high, measure = MEASURES[cue]
    less, more = (
        np.mean([measure(make(style="piano", bars=8, seed=s, cues={cue: x})) for s in range(4)])
        for x in (low, high)
    )
    assert less < more


@pytest.mark.parametrize("register", [60, 66, 73, 80])
def test_the_melody_centres_on_its_register(register):
    pieces = [make(style="piano", bars=8, seed=s, cues={"register": register}) for s in range(12)]
    assert np.mean([melody(p).pitch.mean() for p in pieces]) == pytest.approx(register, abs=1.5)


@pytest.mark.parametrize("style", ["piano", "orchestral"])
@pytest.mark.parametrize("role", ["melody", "figure", "bass"])
def test_leaving_a_role_out_changes_no_other(style, role):
    whole, less = make(style=style), make(style=style, without=[role])
    assert any(note.part == ROLES.index(role) for note in whole.notes)
    assert list(less.notes) == [note for note in whole.notes if note.part != ROLES.index(role)]


def test_key_metre_and_instruments_are_the_users_choice():
    piece = make(key="f# Minor", metre="6/8", instruments={"Melody": "Nylon guitar"})
    assert (piece.key, piece.metre, piece.cues.mode) == ("F# minor", "6/8", 1)
    assert set(melody(piece).program) == {24}
    assert make(key="Bb").key.startswith("Bb")
    assert make(key="Bbm").key == "Bb minor"


def test_a_loop_nudges_a_free_tempo_and_keeps_a_pinned_one():
    nudged = make(bars=None, seconds=40, loop=True, metre="4/4")
    assert nudged.seconds == 40
    assert len(nudged.bars) * 4 * 60 / nudged.cues.tempo_bpm == pytest.approx(40)
    assert nudged.cues.tempo_bpm == pytest.approx(make().cues.tempo_bpm, rel=0.075)
    pinned = make(bars=None, seconds=41, loop=True, metre="4/4", cues={"tempo_bpm": 90})
    assert (len(pinned.bars), pinned.seconds) == (15, pytest.approx(40))


def test_a_loop_turns_back_to_its_start_and_its_first_mood():
    piece = moodgen.generate(path=[(0, "happy"), (20, "sad")], seconds=60, loop=True, seed=1)
    assert piece.cues_at(60) == piece.cues
    assert piece.cues_at(30).mode < 2 < piece.cues.mode
    assert piece.score.chords[-1].numeral.partition("(")[0] not in ("I", "i")


def test_a_path_glides_jumps_and_sets_the_default_length():
    piece = moodgen.generate(path=[(20, "calm"), (0, "calm"), (20, "tense"), (30, (0, -1))], seed=1)
    assert piece.seconds == 40
    assert piece.cues_at(19.9) == piece.cues
    assert piece.cues_at(20).tempo_bpm > piece.cues_at(25).tempo_bpm > piece.cues_at(35).tempo_bpm


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"valence": 1.2}, "valence is 1.2; it must be a number from -1 to 1"),
        ({"arousal": math.nan}, "arousal is nan"),
        ({"valence": "0.5"}, "valence is '0.5'"),
        ({"mood": "hapy"}, "did you mean 'happy'"),
        ({"mood": (1, 2, 3)}, "a word or a"),
        ({"mood": "sad", "valence": 0}, "given twice"),
        ({"path": []}, "path is empty"),
        ({"path": [(-1, "sad")]}, "time in seconds is -1"),
        ({"path": ["sad"]}, "each must be"),
        ({"seconds": 0.5}, "seconds is 0.5"),
        ({"seconds": 86_401}, "to 86400"),
        ({"bars": 2.5}, "whole number"),
        ({"bars": 100_000}, "the limit is 24"),
        ({"bars": 4, "seconds": 4}, "give one of them"),
        ({"seed": -1}, "seed is -1"),
        ({"style": "pianno"}, "did you mean 'piano'"),
        ({"style": "missing.toml"}, "cannot read the style"),
        ({"cues": {"tempo": 90}}, "did you mean 'tempo_bpm'"),
        ({"cues": {"tempo_bpm": 900}}, "from 30 to 240"),
        ({"cues": {"mode": "sad"}}, "unknown mode 'sad'"),
        ({"key": "H"}, "key is 'H'"),
        ({"key": "D minor", "cues": {"mode": "major"}}, "contradicts"),
        ({"metre": "7/16"}, "unknown metre"),
        ({"instruments": {"melody": "floot"}}, "unknown instrument"),
        ({"instruments": {"melody": "brush_kit"}}, "cannot play the melody"),
        ({"instruments": {"drums": "brush_kit"}}, "piano has no drums"),
        ({"without": ["tune"]}, "unknown role 'tune'"),
        ({"without": ROLES}, "at least one must play"),
        ({"lufs": 3}, "lufs is 3"),
        ({"soundfont": "missing.sf2"}, "does not exist"),
        ({"refine": "no"}, "True or False"),
        ({"style": "~nobody-at-all/a.toml"}, "cannot read the style"),
        ({"follow": True}, "follow needs"),
    ],
)
def test_a_mistake_gets_one_clear_line(arguments, message):
    with pytest.raises(moodgen.MoodgenError, match=message) as caught:
        moodgen.generate(**arguments)
    assert "\n" not in str(caught.value)


def test_a_piece_that_would_be_silent_is_refused():
    with pytest.raises(moodgen.MoodgenError, match="would be silent"):
        moodgen.generate(mood="calm", seconds=20, seed=1, without=["melody", "figure", "bass"])


def test_an_instrument_that_is_never_heard_gets_a_warning():
    with pytest.warns(UserWarning, match="has no drums"):
        make(valence=0.5, arousal=-0.9, instruments={"drums": "brush_kit"})


def test_a_numpy_seed_of_any_size_is_taken_exactly():
    assert make(seed=np.int64(2**60 + 1), bars=1).seed == 2**60 + 1


@pytest.mark.parametrize("length", [{"seconds": 14, "cues": {"tempo_bpm": 40}}, {"bars": 8}])
def test_a_loop_of_whole_bars_comes_home_by_its_real_end(length):
    path = [(0, "calm"), (10, "angry")]
    piece = moodgen.generate(path=path, loop=True, seed=1, metre="4/4", **length)
    assert piece.cues_at(piece.seconds) == pytest.approx(piece.cues, rel=0.02)
