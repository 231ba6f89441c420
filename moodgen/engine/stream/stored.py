"""The stored forms of live music: a place in it, and a logged performance."""

import json
import zlib
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from moodgen.core.errors import MoodgenError
from moodgen.engine.stream.commands import Command
from moodgen.engine.stream.desk import Desk

FORMAT = 1

Stored = TypeVar("Stored", bound=Struct)


class Place(Struct, kw_only=True):
    format: int = FORMAT
    sample_rate: int
    heard_s: float
    """How much music has been read, which is a little less than has gone to the renderer."""
    desk: Desk


class Log(Struct, kw_only=True):
    format: int = FORMAT
    release: str
    start: Place
    n_frames: int
    commands: list[tuple[int, Command]]
    """Each with the first frame of the block that obeyed it."""


def release() -> str:
    from importlib.metadata import version

    return version("moodgen")


def sealed(stored: Struct) -> str:
    """JSON with a checksum, as one wrong number in it could fail long after it is loaded."""
    fields = json.loads(msgspec.json.encode(stored))
    return json.dumps(fields | {"checksum": _checksum(fields)}, separators=(",", ":"))


def unsealed(text: object, kind: type[Stored], *, what: str, most_bytes: int) -> Stored:
    """Spacing, the order of keys and 3.0 for 3 do not matter."""
    if not isinstance(text, str | bytes):
        raise MoodgenError(f"{what} must be JSON text, not {type(text).__name__}")
    if len(text) > most_bytes:
        raise MoodgenError(f"{what} is too large; the limit is {most_bytes >> 20} MB")
    try:
        fields = json.loads(text)
        if not isinstance(fields, dict) or "checksum" not in fields:
            raise MoodgenError(f"this is not {what}")
        if fields.get("format") != FORMAT:
            raise MoodgenError(
                f"{what} has format {fields.get('format')!r}; this release reads {FORMAT}"
            )
        if fields.pop("checksum") != _checksum(fields):
            raise MoodgenError(f"{what} was damaged or edited: its checksum is wrong")
        return msgspec.convert(fields, kind, strict=False)
    except (ValueError, RecursionError) as error:
        raise MoodgenError(f"this is not {what}: {error}") from None


def _checksum(fields: dict[str, Any]) -> int:
    floats = json.loads(json.dumps(fields), parse_int=float)
    return zlib.crc32(json.dumps(floats, sort_keys=True).encode())
