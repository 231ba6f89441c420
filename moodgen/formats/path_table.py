"""A mood path from a table."""

import os
import re

from moodgen.core.errors import MoodgenError
from moodgen.core.mood import Mood, MoodWords, checked_mood
from moodgen.core.path import LONGEST_S, MoodPath
from moodgen.formats.tables import Row, read_table

MOST_BYTES = 64 * 2**20

_CLOCK = re.compile(r"(?:(\d{1,2}):(?=[0-5]\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


def read_mood_path(path: str | os.PathLike[str], words: MoodWords | None = None) -> MoodPath:
    """Read the columns `seconds`, and `valence` and `arousal` or `mood`.

    Times may be written m:ss or h:mm:ss. A row with both numbers and a word uses the numbers.
    """
    wanted = [("seconds", "valence", "arousal"), ("seconds", "mood")]
    table = read_table(path, wanted=wanted, most_bytes=MOST_BYTES)
    return MoodPath.from_points((_seconds(row), row_mood(row, words)) for row in table)


def clock_to_seconds(text: str) -> float | None:
    """The time that m:ss or h:mm:ss stands for, or None for any other text."""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    return None


def _seconds(row: Row) -> float:
    time_s = clock_to_seconds(row.text("seconds"))
    return row.number("seconds", 0, LONGEST_S) if time_s is None or time_s > LONGEST_S else time_s


def row_mood(row: Row, words: MoodWords | None) -> Mood:
    if row.text("valence") or row.text("arousal"):
        return Mood(row.number("valence", -1, 1), row.number("arousal", -1, 1))
    if not (word := row.text("mood")):
        raise row.error("it has no mood; give a word, or a valence and an arousal")
    try:
        return checked_mood(word, words)
    except MoodgenError as error:
        raise row.error(error) from None
