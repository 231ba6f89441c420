"""The moods of a set: a grid, a circle, random points, or the user's own."""

import math
import os
from collections.abc import Iterable
from itertools import islice

from moodgen.compose.dice import Dice
from moodgen.core.errors import MoodgenError, checked_integer, checked_number
from moodgen.core.mood import Mood, checked_mood
from moodgen.formats.path_table import _mood
from moodgen.formats.tables import read_table

MOST_CLIPS = 1_000_000
DEFAULT_GRID = 5

_DECIMALS = 6
"""Few enough for any spreadsheet to keep, so that a manifest's mood is exactly the one composed."""


def checked_points(
    *, grid: object, circle: object, random: object, points: object, radius: object
) -> list[Mood]:
    """The distinct moods of all the layouts given. `radius` scales all but the user's own."""
    reach = checked_number("radius", radius, 0, 1)
    if all(layout is None for layout in (grid, circle, random, points)):
        grid = DEFAULT_GRID
    spread: list[tuple[float, float]] = []
    if grid is not None:
        side = checked_integer("grid", grid, 1, math.isqrt(MOST_CLIPS))
        steps = [(2 * step - side + 1) / max(side - 1, 1) for step in range(side)]
        spread += ((valence, arousal) for valence in steps for arousal in steps)
    if circle is not None:
        n_points = checked_integer("circle", circle, 1, MOST_CLIPS)
        angles = (math.tau * step / n_points for step in range(n_points))
        spread += ((math.cos(angle), math.sin(angle)) for angle in angles)
    if random is not None:
        # Each point depends on its number alone, so asking for more keeps the earlier ones.
        dice, n_points = Dice(0, "sweep"), checked_integer("random", random, 1, MOST_CLIPS)
        spread += (
            (2 * dice.share("valence", step) - 1, 2 * dice.share("arousal", step) - 1)
            for step in range(n_points)
        )
    moods = [Mood(reach * valence, reach * arousal) for valence, arousal in spread]
    if points is not None:
        moods += _own(points)
    # Adding zero turns −0.0 into 0.0.
    return list(dict.fromkeys(Mood(*(round(x, _DECIMALS) + 0.0 for x in mood)) for mood in moods))


def _own(points: object) -> list[Mood]:
    if isinstance(points, str | os.PathLike):
        table = read_table(points, wanted=[("valence", "arousal"), ("mood",)])
        return [_mood(row, None) for row in table]
    if isinstance(points, Iterable) and (moods := list(islice(points, MOST_CLIPS + 1))):
        return list(map(checked_mood, moods))
    raise MoodgenError(f"points is {points!r}; it must be a CSV file, or a list of moods")
