"""The inverse mapping: from a mood to cues."""

from moodgen.core.cues import Cues
from moodgen.core.metre import Metre
from moodgen.core.mood import Mood
from moodgen.styles.schema import Grid, Style

NO_SHIFT = Mood(0.0, 0.0)


def cues_for(style: Style, mood: Mood, metre: Metre, shift: Mood = NO_SHIFT) -> Cues:
    """The style's cues at a mood, once that is moved by its calibration and then by `shift`."""
    if fitted := style.calibration:
        brighter, livelier = fitted.metres.get(str(metre), NO_SHIFT)
        mood = _moved(mood, Mood(-brighter, -livelier))
        mood = Mood(grid_value(fitted.valence, mood), grid_value(fitted.arousal, mood))
    mood = _moved(mood, shift)
    maps = (style.cues.table[cue] for cue in Cues._fields)
    return Cues(*(round(grid_value(at, mood), 3) if isinstance(at, tuple) else at for at in maps))


def _moved(mood: Mood, by: Mood) -> Mood:
    return Mood(*(min(max(axis + step, -1), 1) for axis, step in zip(mood, by, strict=True)))


def grid_value(grid: Grid, mood: Mood) -> float:
    """Bilinear interpolation in a grid that spans the plane."""
    place, across = (1 - mood.arousal) / 2 * (len(grid) - 1), (mood.valence + 1) / 2
    row = int(place)
    above, below = along(grid[row], across), along(grid[row + (row + 1 < len(grid))], across)
    return above + (place - row) * (below - above)


def along(values: tuple[float, ...], share: float) -> float:
    """Linear interpolation in values that are evenly spread from a share of 0 to one of 1."""
    place = share * (len(values) - 1)
    before = int(place)
    after = before + (before + 1 < len(values))
    return values[before] + (place - before) * (values[after] - values[before])
