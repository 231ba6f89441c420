"""Musical promises, checked on whole pieces."""

import functools
from collections import Counter

import numpy as np
import pytest

import moodgen
from moodgen.core.notes import ROLES
from moodgen.core.scales import fifths_to_pitch_class
from moodgen.styles.load import style_names

CORNERS = {"sad": (-0.7, -0.7), "calm": (0.7, -0.7), "happy": (0.7, 0.7), "tense": (-0.7, 0.7)}
SEEDS = range(6)


@functools.cache
def pieces(style, corner):
    mood = CORNERS[corner]
    return [moodgen.generate(mood=mood, style=style, seed=s, bars=36, metre="4/4") for s in SEEDS]


def part(piece, role):
    return piece.notes[piece.notes.part == ROLES.index(role)]


def tune(piece, first_bar, n_bars):
    """The melody's pitch classes by written beat."""
    melody = part(piece, "melody")
    beats = melody.onset_beats - 4 * first_bar
    inside = (beats >= 0) & (beats < 4 * n_bars)
    return dict(zip(beats[inside].tolist(), (melody.pitch[inside] % 12).tolist(), strict=True))


def tonic(piece):
    return fifths_to_pitch_class(piece.score.keys[0].tonic_fifths)


@pytest.mark.parametrize("style", style_names())
def test_the_theme_returns_after_a_contrast(style):
    kept, borrowed = [], []
    for piece in (piece for corner in CORNERS for piece in pieces(style, corner)):
        first, *_, last = (each for each in piece.sections if each.name.startswith("A"))
        middle = next(each for each in piece.sections if each.name == "B")
        assert first.first_bar < middle.first_bar < last.first_bar
        idea = tune(piece, first.first_bar, 2).items()
        kept.append(len(idea & tune(piece, last.first_bar, 2).items()) / len(idea))
        borrowed.append(len(idea & tune(piece, middle.first_bar, 2).items()) / len(idea))
    assert np.mean(kept) > 0.9
    assert np.mean(borrowed) < 0.3


@pytest.mark.parametrize("style", style_names())
def test_the_theme_starts_on_the_tonic_and_closes_on_it(style):
    for piece in (piece for corner in CORNERS for piece in pieces(style, corner)):
        theme = next(each for each in piece.sections if each.name == "A")
        bass = part(piece, "bass")
        assert bass.pitch[bass.onset_beats >= 4 * theme.first_bar][0] % 12 == tonic(piece)
        if theme.n_bars == 8:
            assert [*tune(piece, theme.first_bar + 7, 1).values()][-1] == tonic(piece)


@pytest.mark.parametrize("style", style_names())
def test_the_bass_has_a_line_except_where_tension_holds_a_pedal(style):
    for corner in CORNERS:
        n_notes = np.mean(
            [len(set(part(each, "bass").pitch % 12)) for each in pieces(style, corner)]
        )
        assert n_notes >= (3 if corner == "tense" else 4)


@pytest.mark.parametrize("style", style_names())
def test_a_jump_is_struck_on_the_next_beat(style):
    path = [(0, "furious"), (8.2, "furious"), (8.2, "serene")]
    piece = moodgen.generate(path=path, style=style, seed=1, metre="4/4", cues={"tempo_bpm": 120})
    assert 17 in part(piece, "bass").onset_beats


def traits(piece):
    notes, melody, bass = piece.notes, part(piece, "melody"), part(piece, "bass")
    degrees = Counter(((notes.pitch[~notes.is_drum] - tonic(piece)) % 12).tolist())
    moves = np.diff(melody.pitch)
    return {
        "major": degrees[4] / (degrees[3] + degrees[4]),
        "flat_second": degrees[1] / len(notes),
        "onsets": len(set(notes.onset_beats)) / piece.seconds,
        "bass_rate": len(set(bass.onset_beats)) / piece.seconds,
        "held_s": np.median(melody.length_s),
        "semitones": np.mean(np.abs(moves) == 1),
        "falling": np.mean(moves[moves != 0] < 0),
    }


@pytest.mark.parametrize("style", ["piano", "orchestral"])
def test_the_four_corners_are_four_kinds_of_music(style):
    def mean_traits(corner):
        each = [traits(piece) for piece in pieces(style, corner)]
        return {name: np.mean([one[name] for one in each]) for name in each[0]}

    sad, calm, happy, tense = map(mean_traits, CORNERS)
    assert max(sad["major"], tense["major"]) < 0.1 < 0.9 < min(calm["major"], happy["major"])
    assert min(happy["onsets"], tense["onsets"]) > 1.8 * max(sad["onsets"], calm["onsets"])
    assert tense["bass_rate"] > 4 * sad["bass_rate"]
    assert tense["flat_second"] > 0.03 > happy["flat_second"]
    assert sad["held_s"] > 2.5 * happy["held_s"]
    assert sad["semitones"] > calm["semitones"]
    assert sad["falling"] > 0.55


def test_the_same_theme_is_transformed_along_a_path():
    path = [(0, "happy"), (22, "happy"), (30, "sad")]
    piece = moodgen.generate(path=path, bars=32, seed=4, metre="4/4")
    first, *_, last = (each for each in piece.sections if each.name.startswith("A"))
    assert [key.minor for key in piece.score.keys] == [False, True]
    assert piece.score.keys[1].bar % 2 == first.first_bar % 2

    def letters(section):
        steps = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6)
        notes = tune(piece, section.first_bar, 2).items()
        return {(beat, steps[(pitch - tonic(piece)) % 12]) for beat, pitch in notes}

    assert len(letters(first) & letters(last)) >= 0.75 * len(letters(last))
    assert tune(piece, first.first_bar, 2) != tune(piece, last.first_bar, 2)


def test_a_long_piece_changes_key_and_comes_home():
    keys = moodgen.generate(mood="hopeful", seconds=240, seed=2).score.keys
    assert len({key.tonic_fifths for key in keys}) > 1
    assert keys[-1].tonic_fifths == keys[0].tonic_fifths


@pytest.mark.parametrize("style", style_names())
def test_an_hour_never_repeats_sixteen_bars_even_transposed(style):
    piece = moodgen.generate(0.3, -0.3, style=style, seconds=3600, seed=1, metre="4/4")
    notes = piece.notes[~piece.notes.is_drum]
    notes = notes[np.lexsort((notes.pitch, notes.part, notes.onset_beats))]
    edges = np.searchsorted(notes.onset_beats, 4 * np.arange(len(piece.bars) + 1))
    windows = Counter(
        (np.diff(notes.onset_beats[a:b]).tobytes(), (np.diff(notes.pitch[a:b]) % 12).tobytes())
        for a, b in zip(edges, edges[16:], strict=False)
    )
    assert max(windows.values()) == 1


@pytest.mark.parametrize("style", style_names())
@pytest.mark.parametrize("seconds", [1, 5])
def test_a_short_clip_states_its_mood_at_once(style, seconds):
    for mood, third, other in (("sad", 3, 4), ("happy", 4, 3)):
        piece = moodgen.generate(mood=mood, style=style, seconds=seconds, seed=1)
        notes = piece.notes[~piece.notes.is_drum]
        degrees = set(((notes.pitch[notes.onset_s < 3] - tonic(piece)) % 12).tolist())
        assert {0, third} <= degrees
        assert other not in degrees


def test_seeds_differ_in_key_metre_theme_harmony_and_orchestration():
    many = [moodgen.generate(0.3, 0.2, style="orchestral", seed=s, bars=8) for s in range(24)]
    assert len({piece.key for piece in many}) >= 8
    assert len({piece.metre for piece in many}) >= 2
    assert len({tuple(np.diff(part(piece, "melody").pitch)[:8]) for piece in many}) >= 22
    assert len({tuple(chord.numeral for chord in piece.score.chords) for piece in many}) >= 20
    assert len({frozenset(piece.notes.program.tolist()) for piece in many}) >= 6
