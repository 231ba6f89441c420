"""The notes on a desk, from being composed to being handed to the renderer."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from moodgen.core.notes import Note
from moodgen.engine.stream.desk import Desk, LiveNote

_KEPT_S = 1.0
"""A released note is kept for this long, so that a saved place has its ring."""


class Sheet(NamedTuple):
    """What the renderer must be told for its next block."""

    started: list[LiveNote]
    released: list[LiveNote]
    coming: list[Note]
    """Likely soon, and so worth recording ahead."""


class Ledger:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._sheet = Sheet([], [], [])

    def expect(self, notes: Iterable[Note]) -> None:
        self._sheet.coming.extend(notes)

    def add(self, notes: list[LiveNote]) -> None:
        desk = self._desk
        kept = [n for n in desk.notes if not n.settled or n.end_s > desk.now_s - _KEPT_S]
        desk.notes = kept + notes
        self.expect(live.note for live in notes)

    def end(self, ends_s: Mapping[int, float]) -> None:
        """End notes by their numbers, unless they end sooner."""
        for live in self._desk.notes:
            end_s = ends_s.get(live.number)
            if end_s is not None and (not live.settled or end_s < live.end_s):
                live.note = live.note._replace(length_s=max(end_s - live.note.onset_s, 0))
                live.settled = True
                self._sheet.released.append(live)

    def end_all(self, at_s: float) -> None:
        desk = self._desk
        desk.notes = [n for n in desk.notes if not n.in_stinger or n.note.onset_s < at_s]
        self.end({live.number: at_s for live in desk.notes})

    def hand_over(self, until_s: float) -> Sheet:
        desk, sheet, self._sheet = self._desk, self._sheet, Sheet([], [], [])
        sheet.started.extend(n for n in desk.notes if desk.now_s <= n.note.onset_s < until_s)
        return sheet
