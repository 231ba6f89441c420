"""A point on the valence–arousal plane, and the words that name points."""

import math
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from moodgen.core.errors import MoodgenError, checked_number, unknown
from moodgen.core.shipped import shipped_table


class Mood(NamedTuple):
    """Zero is the middle of the music that listeners rated; ±1 is two standard deviations out."""

    valence: float
    arousal: float


MoodLike = str | tuple[float, float]


@cache
def mood_words() -> Mapping[str, Mood]:
    """Every mood word and its point."""
    return MappingProxyType({word: Mood(*at) for word, at in shipped_table("moods").items()})


def nearest_word(mood: Mood) -> str:
    """The mood word whose point is closest."""
    words = mood_words()
    return min(words, key=lambda word: math.dist(words[word], mood))


def checked_mood(mood: object) -> Mood:
    """A mood from a word in any letter case, or from a (valence, arousal) pair within −1…1."""
    if isinstance(mood, str):
        if found := mood_words().get(mood.strip().lower()):
            return found
        raise unknown("mood", mood, mood_words(), hint="`moodgen moods` lists them")
    try:
        valence, arousal = mood  # type: ignore[misc]
    except (TypeError, ValueError):
        raise MoodgenError(
            f"mood is {mood!r}; it must be a word or a (valence, arousal) pair"
        ) from None
    return Mood(
        checked_number("valence", valence, -1, 1),  # type: ignore[has-type]
        checked_number("arousal", arousal, -1, 1),  # type: ignore[has-type]
    )
