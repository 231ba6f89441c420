"""Readying the store for a task: its settings, and the clips as the manifest has them."""

import json
import secrets
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from moodgen.core.errors import MoodgenError
from moodgen.study.audio import checked_seconds
from moodgen.study.settings import Settings, default_settings
from moodgen.study.store import ANSWERED, Store
from moodgen.sweeping.manifest import Clip, read_manifest


class Task(NamedTuple):
    settings: Settings
    mark: str
    """Random, and new with any change of settings. Browsers file their keys under it."""
    clips: tuple[int, ...]
    """The ids of the clips to deal."""


def open_task(store: Store, name: str, changes: Mapping[str, Any]) -> Task:
    """Start or resume a task. What people have already answered about cannot change."""
    folder = store.path.parent
    clips = sorted(read_manifest(folder), key=lambda clip: clip.file)
    lengths_s = [checked_seconds(folder / clip.file) for clip in clips]
    store.create()
    with store.writing() as db:
        settings, mark = _settled(db, store, name, changes)
        heard = db.execute(
            "SELECT file, hash FROM clips WHERE id IN"
            " (SELECT clip FROM trials JOIN answers ON answers.trial = trials.id)"
        )
        hashes = dict(map(tuple, heard))
        for clip in clips:
            if clip.hash and hashes.get(clip.file) not in (None, "", clip.hash):
                raise MoodgenError(
                    f"{folder / clip.file} has changed since people heard it;"
                    f" restore it, or move {store.path} away to start a new study"
                )
        for clip, seconds in zip(clips, lengths_s, strict=True):
            if clip.file not in hashes:
                _record(db, clip, seconds)
        ids = dict(map(tuple, db.execute("SELECT file, id FROM clips")))
    return Task(settings, mark, tuple(ids[clip.file] for clip in clips))


def _settled(
    db: sqlite3.Connection, store: Store, name: str, changes: Mapping[str, Any]
) -> tuple[Settings, str]:
    row = db.execute("SELECT settings, mark FROM tasks WHERE name = ?", [name]).fetchone()
    old = msgspec.json.decode(row["settings"], type=Settings) if row else default_settings(name)
    changed = [key for key in changes if changes[key] != getattr(old, key)]
    if fixed := [key for key in changed if key != "completion_code"]:
        if db.execute(f"SELECT 1 FROM {ANSWERED} WHERE task = ?", [name]).fetchone():
            was = "another text" if fixed[0] == "consent" else getattr(old, fixed[0])
            raise MoodgenError(
                f"{fixed[0]} was {was} when people began the {name} task;"
                f" leave it out to resume, or move {store.path} away to start a new study"
            )
        db.execute("DELETE FROM participants WHERE task = ?", [name])
    settings = msgspec.structs.replace(old, **changes)
    mark = row["mark"] if row and not fixed else secrets.token_hex(8)
    db.execute(
        "INSERT INTO tasks VALUES (?, ?, ?)"
        " ON CONFLICT (name) DO UPDATE SET mark = excluded.mark, settings = excluded.settings",
        [name, mark, msgspec.json.encode(settings).decode()],
    )
    return settings, mark


def _record(db: sqlite3.Connection, clip: Clip, seconds: float) -> None:
    values = {name: getattr(clip, name) for name in ("file", "hash", "style", "seed", "metre")}
    values |= {"valence": clip.valence, "arousal": clip.arousal, "seconds": seconds}
    values["cues"] = json.dumps(clip.cues)
    db.execute(
        f"INSERT INTO clips ({', '.join(values)}) VALUES (:{', :'.join(values)})"
        f" ON CONFLICT (file) DO UPDATE SET {', '.join(f'{name} = :{name}' for name in values)}",
        values,
    )
