import pytest

import moodgen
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
        ("12:40:00 AM,calm,,", "seconds is '12:40:00 AM'.*format the column as text"),
        ("00:00:05:12,calm,,", "'00:00:05:12' counts frames; .* --fps"),
        ("25:00:00,calm,,", "seconds is '25:00:00'"),
    ],
)
def test_mistakes_name_the_line(tmp_path, row, message):
    path = tmp_path / "path.csv"
    path.write_text(f"seconds,mood,valence,arousal\n0,calm,,\n{row}\n")
    with pytest.raises(MoodgenError, match=f"path.csv, line 3: {message}"):
        read_mood_path(path)


@pytest.mark.parametrize(
    ("start", "later", "fps", "seconds"),
    [
        ("00:00:00:00", "00:01:05:12", 24, 65.5),
        ("10:00:00:00", "11:00:00:05", 25, 3600.2),
        ("01:00:00:00", "01:10:00:00", 23.976, 600.6),
        ("01:00:00:00", "01:10:00:00", 29.97, 600.6),
        ("01:00:00;00", "01:01:00;02", 29.97, 1800 * 1.001 / 30),
        ("00;00;00;00", "00;10;00;00", 59.94, 35_964 * 1.001 / 60),
    ],
)
def test_timecodes_count_from_their_first_hour(tmp_path, start, later, fps, seconds):
    path = tmp_path / "Scène 1.CSV"
    path.write_text(f"Timecode,Scene,Mood\n{start},Dawn,Calm\n{later},Storm,Tense\n")
    assert read_mood_path(path, fps=fps).times_s == pytest.approx((0, seconds))


@pytest.mark.parametrize(
    ("code", "cause"), [("00:00:01:25", "last is 24"), ("00:00:01;00", "drop")]
)
def test_a_timecode_must_suit_the_frame_rate(tmp_path, code, cause):
    (tmp_path / "path.csv").write_text(f"time,mood\n{code},calm\n")
    with pytest.raises(MoodgenError, match=f"line 2: .*{cause}"):
        moodgen.generate(path=tmp_path / "path.csv", fps=25)


def test_minutes_that_a_spreadsheet_made_hours_do_not_pass_unnoticed(tmp_path):
    (tmp_path / "path.csv").write_text("time,mood\n00:00:00,calm\n00:04:00,tense\n")
    with pytest.warns(UserWarning, match="runs to 240 s, but the piece ends at 6 s"):
        moodgen.generate(path=tmp_path / "path.csv", seconds=6, seed=1)
