"""A mood path from a table."""

import os

from moodgen.core.errors import MoodgenError
from moodgen.core.mood import Mood, MoodWords, checked_mood
from moodgen.core.path import LONGEST_S, MoodPath
from moodgen.formats.tables import Row, read_table
from moodgen.formats.times import first_hour, time_to_seconds

MOST_BYTES = 64 * 2**20

_TIME_COLUMNS = ("seconds", "time", "timecode")


def read_mood_path(
    path: str | os.PathLike[str], words: MoodWords | None = None, *, fps: float | None = None
) -> MoodPath:
    """Read the columns `seconds` (or `time` or `timecode`), and `valence` and `arousal` or `mood`.

    For times, see `time_to_seconds`. A row with both numbers and a word uses the numbers.
    """
    wanted = [(time, *mood) for time in _TIME_COLUMNS for mood in (Mood._fields, ["mood"])]
    table = read_table(path, wanted=wanted, most_bytes=MOST_BYTES)
    column = next(column for column in _TIME_COLUMNS if column in table.columns)
    hour = first_hour(row.text(column) for row in table)
    return MoodPath.from_points(
        (_seconds(row, column, fps, hour), row_mood(row, words)) for row in table
    )


def _seconds(row: Row, column: str, fps: float | None, from_hour: int) -> float:
    text = row.text(column)
    try:
        time_s = time_to_seconds(text, fps=fps, from_hour=from_hour)
    except MoodgenError as error:
        raise row.error(error) from None
    if time_s is None and ":" in text:
        raise row.error(
            f"{column} is {text[:40]!r}; it must be seconds, m:ss, h:mm:ss or hh:mm:ss:ff."
            " In a spreadsheet, format the column as text"
        )
    return row.number(column, 0, LONGEST_S) if time_s is None or time_s > LONGEST_S else time_s


def row_mood(row: Row, words: MoodWords | None) -> Mood:
    if row.text("valence") or row.text("arousal"):
        return Mood(row.number("valence", -1, 1), row.number("arousal", -1, 1))
    if not (word := row.text("mood")):
        raise row.error("it has no mood; give a word, or a valence and an arousal")
    try:
        return checked_mood(word, words)
    except MoodgenError as error:
        raise row.error(error) from None
