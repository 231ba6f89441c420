import pytest

from moodgen.core.errors import MoodgenError
from moodgen.core.path import MoodPath
from moodgen.formats.path_table import read_mood_path


def test_rows_mix_words_numbers_and_clock_times(tmp_path):
    path = tmp_path / "path.csv"
    path.write_text(
        "Seconds;Mood;Valence;Arousal\n0;Calm\n1:05,5;;0,8;-0,9\n40;tense;;\n1:00:00;my cue;0;1\n"
    )
    assert read_mood_path(path) == MoodPath.from_points(
        [(0, "calm"), (40, "tense"), (65.5, (0.8, -0.9)), (3600, (0, 1))]
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,clam,,", "unknown mood 'clam' .did you mean 'calm'"),
        ("5,,0.5,", "arousal is empty"),
        ("5,,2,0", "valence is '2'; it must be a number from -1 to 1"),
        ("5,,,", "it has no mood"),
        ("-5,calm,,", "seconds is '-5'"),
        ("1:75,calm,,", "seconds is '1:75'"),
        ("25:00:00,calm,,", "seconds is '25:00:00'"),
    ],
)
def test_mistakes_name_the_line(tmp_path, row, message):
    path = tmp_path / "path.csv"
    path.write_text(f"seconds,mood,valence,arousal\n0,calm,,\n{row}\n")
    with pytest.raises(MoodgenError, match=f"path.csv, line 3: {message}"):
        read_mood_path(path)
