"""A mood that changes over time."""

import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from moodgen.core.errors import MoodgenError, checked_number
from moodgen.core.mood import Mood, MoodWords, checked_mood

LONGEST_S = 24 * 3600
MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class MoodPath:
    """Straight lines between timed moods, held before the first and after the last.

    Two points at one time make a jump.
    """

    times_s: tuple[float, ...]
    moods: tuple[Mood, ...]

    @classmethod
    def from_points(cls, points: object, words: MoodWords | None = None) -> Self:
        """Check a user's (seconds, mood) pairs, which may come in any order."""
        if not isinstance(points, Iterable):
            raise MoodgenError(f"path is {points!r}; it must be a list of (seconds, mood) pairs")
        checked: list[tuple[float, Mood]] = []
        for point in points:
            if not isinstance(point, tuple | list) or len(point) != 2:
                raise MoodgenError(f"path has the point {point!r}; each must be (seconds, mood)")
            if len(checked) == MOST_POINTS:
                raise MoodgenError(f"path has too many points; the limit is {MOST_POINTS:,}")
            at_s = checked_number("a path's time in seconds", point[0], 0, LONGEST_S)
            checked.append((at_s, checked_mood(point[1], words)))
        if not checked:
            raise MoodgenError("path is empty; it needs at least one (seconds, mood) pair")
        checked.sort(key=lambda point: point[0])
        return cls(*zip(*checked, strict=True))

    def at(self, time_s: float) -> Mood:
        after = bisect.bisect_right(self.times_s, time_s)
        if after in (0, len(self.moods)):
            return self.moods[max(after - 1, 0)]
        start_s, end_s = self.times_s[after - 1 : after + 1]
        share = (time_s - start_s) / (end_s - start_s)
        start, end = self.moods[after - 1 : after + 1]
        return Mood(*(a + share * (b - a) for a, b in zip(start, end, strict=True)))
