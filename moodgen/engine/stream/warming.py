"""Getting sounds ready on another thread, so that the one that plays need not wait for them.

It changes no sample: whatever is not ready in time is made when it is needed.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from moodgen.core.instruments import instruments
from moodgen.core.notes import Note
from moodgen.render.backlog import Backlog
from moodgen.render.bank import Bank
from moodgen.render.presets import measured_preset
from moodgen.render.renderer import Renderer, live_block_frames
from moodgen.styles.schema import Style

_POOL = ThreadPoolExecutor(1, "moodgen-warming")
_ROOM = threading.Semaphore(48)
"""Music that is read far faster than it plays would otherwise leave a growing backlog."""


def style_programs(style: Style) -> set[int]:
    """Every program that a style can call for."""
    return set(_programs(style))


def warm_style(style: Style, *, bank: Bank, sample_rate: int) -> None:
    """Load a style's presets and build its room, on this thread."""
    for program in style_programs(style):
        bank.load(program)
        measured_preset(bank, program)
    block_frames = live_block_frames(sample_rate)
    Renderer(style.mix, sample_rate=sample_rate, bank=bank, block_frames=block_frames)


def warm_notes(notes: list[Note], *, bank: Bank, sample_rate: int) -> None:
    in_background(lambda: Backlog(notes, bank=bank, sample_rate=sample_rate).record())


def in_background(job: Callable[[], None]) -> None:
    """The thread that plays will meet any fault of the job's too, and can report it."""
    if _ROOM.acquire(blocking=False):
        # Once the main thread has ended, the pool takes no more.
        with contextlib.suppress(RuntimeError):
            _POOL.submit(job).add_done_callback(lambda _: _ROOM.release())


def _programs(style: Style) -> Iterator[int]:
    patterns = [p for each in style.stingers.table.values() for p in each.parts.table.values()]
    for part in style.parts.table.values():
        yield from (instrument.program for instrument in part.instruments.entries)
        for vocabulary in (part.patterns, part.fills, part.entrances, part.endings):
            patterns += vocabulary.entries
    named = {player for pattern in patterns for player, _ in pattern.rows}
    yield from (instruments()[name].program for name in named & instruments().keys())
    yield from (
        each.instrument.program for each in style.melody.doublings.entries if each.instrument
    )
