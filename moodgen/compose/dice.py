"""Chance as a function of musical position, so that one change disturbs nothing else."""

import math
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from typing import TypeVar

from moodgen.core.cues import Cues
from moodgen.core.metre import Metre
from moodgen.styles.patterns import Pattern
from moodgen.styles.vocabulary import Vocabulary

T = TypeVar("T")

# An entry grows e times less likely for every 1/60 of a cue's range that it misfits by.
_STRICTNESS = 60.0
_HOPELESS = 9.0
_BORROWED_METRE = 1.6


class Dice:
    """Every throw is decided by the seed and the keys alone."""

    def __init__(self, *keys: object) -> None:
        self._name = repr(keys)

    def at(self, *keys: object) -> "Dice":
        return Dice(self._name, *keys)

    def share(self, *keys: object) -> float:
        """Uniform between 0 and 1, never either."""
        digest = blake2b(f"{self._name}{keys}".encode(), digest_size=6).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48

    def signed(self, *keys: object) -> float:
        return 2 * self.share(*keys) - 1

    def pick(self, options: Sequence[T], *keys: object) -> T:
        return options[int(self.share(*keys) * len(options))]

    def weighted(self, weights: Mapping[T, float], *keys: object) -> T:
        possible = (option for option, weight in weights.items() if weight)
        return min(possible, key=lambda each: -math.log(self.share(each, *keys)) / weights[each])

    def choose(
        self,
        vocabulary: Vocabulary[T],
        cues: Cues,
        *keys: object,
        cost: Callable[[T], float] = lambda entry: 0.0,
    ) -> T:
        """An entry that suits the cues; `cost` makes one less likely, in the log.

        Each entry keeps its own luck as the cues move, so the choice changes only when it must.
        """
        costs = [
            (misfit + cost(entry), shelf.label, place, entry)
            for shelf in vocabulary.shelves
            for misfit in [_STRICTNESS * shelf.condition.misfit(cues)]
            for place, entry in enumerate(shelf.entries)
        ]
        limit = min(each[0] for each in costs) + _HOPELESS
        return min(
            (each for each in costs if each[0] <= limit),
            key=lambda each: each[0] + math.log(-math.log(self.share(each[1], each[2], *keys))),
        )[3]

    def pattern(
        self,
        vocabulary: Vocabulary[Pattern],
        cues: Cues,
        metre: Metre,
        *keys: object,
        unlike: Pattern | None = None,
    ) -> Pattern | None:
        """A pattern that can be played in the metre, preferably one written for it."""

        def cost(pattern: Pattern) -> float:
            if not pattern.fits(metre):
                return math.inf
            return _BORROWED_METRE * (pattern.metre != metre) + 4 * (pattern is unlike)

        if not any(pattern.fits(metre) for pattern in vocabulary.entries):
            return None
        return self.choose(vocabulary, cues, *keys, cost=cost)
