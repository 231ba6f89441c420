"""Lists of musical material, each filed under the cues that it suits."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, Self, TypeVar

from moodgen.core.cues import CUE_RANGES, Cues
from moodgen.core.errors import unknown

T = TypeVar("T")

Region = Mapping[str, tuple[float, float]]
"""A range for each of some cues."""


class Condition:
    """Region names joined by spaces (all hold) and by `|` (either holds); `any` always holds."""

    def __init__(self, text: str, regions: Mapping[str, Region]) -> None:
        known = {"any": {}, **regions}
        self._alternatives = []
        for alternative in text.split("|"):
            bounds = []
            for name in alternative.split() or [""]:
                if name not in known:
                    raise unknown("region", name, known)
                for cue, (low, high) in known[name].items():
                    least, most = CUE_RANGES[cue]
                    bounds.append((Cues._fields.index(cue), low, high, most - least))
            self._alternatives.append(bounds)

    def misfit(self, cues: Cues) -> float:
        """How far the cues lie outside, in shares of each cue's whole range; 0 inside."""
        return min(
            sum(max(low - cues[cue], cues[cue] - high, 0) / span for cue, low, high, span in bounds)
            for bounds in self._alternatives
        )


class Shelf(NamedTuple, Generic[T]):
    """The entries filed under one condition."""

    label: str
    condition: Condition
    entries: tuple[T, ...]


class Vocabulary(Generic[T]):
    def __init__(self, shelves: tuple[Shelf[T], ...] = ()) -> None:
        self.shelves = shelves
        self.entries = [entry for shelf in shelves for entry in shelf.entries]

    @classmethod
    def parse(
        cls,
        table: Mapping[str, list[str]],
        parse_entry: Callable[[str], T],
        regions: Mapping[str, Region],
    ) -> Self:
        return cls(
            tuple(
                Shelf(label, Condition(label, regions), tuple(map(parse_entry, texts)))
                for label, texts in table.items()
                if texts
            )
        )

    def __bool__(self) -> bool:
        return bool(self.shelves)

    def suits(self, cues: Cues) -> bool:
        """Whether the cues meet any of the conditions."""
        return any(not shelf.condition.misfit(cues) for shelf in self.shelves)
