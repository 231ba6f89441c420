"""Giving a reading to each content that has none, and keeping the work as it is done."""

# ruff: noqa: PTH116  Paths are bytes here.

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from moodgen.core.errors import MoodgenError
from moodgen.core.progress import Progress
from moodgen.library.isolation import run_isolated
from moodgen.library.reading import Listener, Reading
from moodgen.library.walk import Found, Seen, digest_of, seen

Item = TypeVar("Item")

_COMMIT_EVERY_S = 0.5
_ALLOWED_S, _ALLOWED_S_PER_MB = 120.0, 5.0
_SAME_SONG_WITHIN_S, _SAME_SONG_WITHIN_MOOD = 1.0, 0.25
_FATAL = "it crashed the analyser, or kept it waiting too long"


def unread_files(db: sqlite3.Connection, found: Found, *, retry: bool) -> dict[int, bytes]:
    """A path for each digest that the model has not read."""
    rows = db.execute(
        """SELECT digest, path FROM files f WHERE digest IS NOT NULL AND NOT EXISTS
        (SELECT 1 FROM current c WHERE c.digest = f.digest AND (c.error IS NULL OR NOT ?))
        ORDER BY path""",
        (retry,),
    )
    return {digest: path for digest, path in rows if path in found.files}


def analyse_all(
    db: sqlite3.Connection,
    unread: dict[int, bytes],
    found: Found,
    listener: Listener,
    jobs: int | None,
    progress: Progress | None,
) -> int:
    if not unread:
        return 0

    n_analysed = 0
    sizes_mb = (found.files[path].size / 1e6 for path in unread.values())
    allowed_s = (_ALLOWED_S + _ALLOWED_S_PER_MB * size_mb for size_mb in sizes_mb)
    tasks = list(zip(unread.values(), allowed_s, strict=True))
    with contextlib.closing(run_isolated(listener.read, tasks, jobs=jobs)) as results:
        paired = zip(unread.items(), results, strict=True)
        for (digest, path), result in committing(db, paired, len(tasks), progress):
            reading = result or Reading(listener.failure, error=_FATAL)
            if reading.model not in listener.marks:
                raise MoodgenError("the model changed during the scan; scan again")
            if _still_holds(path, found.files[path], digest if reading.error else None):
                _store(db, digest, reading)
                n_analysed += reading.error is None
    return n_analysed


def _still_holds(path: bytes, before: Seen, digest: int | None) -> bool:
    """False if the file changed meanwhile, or, given a digest, if its drive is what failed."""
    try:
        is_same = seen(os.stat(path)).stamp == before.stamp
        return is_same and (digest is None or digest == digest_of(path))
    except OSError:
        return False


def _store(db: sqlite3.Connection, digest: int, reading: Reading) -> None:
    song = None if reading.error else twin_of(db, reading) or digest
    db.execute("DELETE FROM readings WHERE digest = ? AND error IS NOT NULL", (digest,))
    row = (digest, reading.model, song, *reading[1:])
    db.execute("REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def twin_of(db: sqlite3.Connection, reading: Reading) -> int | None:
    """The song with this title, artist, length and mood, if there is one."""
    twin = db.execute(
        """SELECT song FROM readings WHERE title = ? COLLATE NOCASE AND artist = ? COLLATE NOCASE
        AND abs(seconds - ?) < ? AND abs(valence - ?) + abs(arousal - ?) < ?""",
        (
            reading.title,
            reading.artist,
            reading.seconds,
            _SAME_SONG_WITHIN_S,
            reading.valence,
            reading.arousal,
            _SAME_SONG_WITHIN_MOOD,
        ),
    ).fetchone()
    return int(twin[0]) if twin else None


def committing(
    db: sqlite3.Connection, items: Iterable[Item], n_items: int, progress: Progress | None
) -> Iterator[Item]:
    """Yield the items, keeping the work done on them every so often."""
    due = time.monotonic() + _COMMIT_EVERY_S
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() > due:
            db.commit()
            due = time.monotonic() + _COMMIT_EVERY_S
        if progress:
            progress(done / n_items)
    db.commit()
