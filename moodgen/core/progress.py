"""Reporting how far long work has come."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Is given the share of the work that is done, from 0 to 1."""


def part_of(progress: Progress | None, start: float, end: float) -> Progress | None:
    """The reporter for a step that takes the whole from `start` to `end`."""
    return progress and (lambda share: progress(start + share * (end - start)))
