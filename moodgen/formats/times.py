"""Times as a script or a video editor writes them."""

import re
from collections.abc import Iterable

from moodgen.core.errors import MoodgenError, checked_number

_CLOCK = re.compile(r"(?:(\d{1,2}):(?=[0-5]\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_TIMECODE = re.compile(r"([01]?\d|2[0-3])[:;]([0-5]\d)[:;]([0-5]\d)([:;])(\d{1,3})")
_NTSC = 1000 / 1001


def checked_fps(fps: object) -> float | None:
    return None if fps is None else checked_number("fps", fps, 1, 240)


def first_hour(texts: Iterable[str]) -> int:
    """The hour of the earliest timecode, as editors often start a timeline at 01:00:00:00."""
    return min((int(code[1]) for code in map(_TIMECODE.fullmatch, texts) if code), default=0)


def time_to_seconds(text: str, *, fps: float | None = None, from_hour: int = 0) -> float | None:
    """The time that m:ss, h:mm:ss or SMPTE timecode stands for, or None for any other text.

    Timecode counts from `from_hour`. With `;` before its frames, it is drop-frame.
    """
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    if not (code := _TIMECODE.fullmatch(text)):
        return None
    if fps is None:
        raise MoodgenError(f"{text!r} counts frames; give the video's frame rate, as in --fps 25")
    hour, minute, second, frame = map(int, code.group(1, 2, 3, 5))
    # At 29.97 the frames are numbered as if it were 30, so the timecode falls behind the clock.
    numbered = round(fps)
    rate = numbered * _NTSC if abs(fps - numbered * _NTSC) < 0.01 and fps != numbered else fps
    if frame >= numbered:
        raise MoodgenError(
            f"{text!r} names frame {frame}; at {fps:g} fps the last is {numbered - 1}"
        )
    n_minutes = 60 * (hour - from_hour) + minute
    n_frames = (60 * n_minutes + second) * numbered + frame
    if code[4] == ";":
        if rate == numbered or numbered % 30:
            raise MoodgenError(
                f"{text!r} is drop-frame, so fps must be 29.97 or 59.94, not {fps:g}"
            )
        # Two numbers in 30 are skipped at the start of nine minutes in ten.
        n_frames -= numbered // 15 * (n_minutes - n_minutes // 10)
    return n_frames / rate
