"""A score as audio: a clip that has died away by its last frame, or a seamless loop."""

import itertools
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError, checked_integer, checked_number
from moodgen.core.notes import Note, Notes
from moodgen.core.progress import Progress
from moodgen.core.score import Score
from moodgen.formats.audio_write import DEFAULT_RATE, HIGHEST_RATE, LOWEST_RATE
from moodgen.render.bank import checked_bank
from moodgen.render.curves import STEP, db_to_gain, fade_in
from moodgen.render.limiter import CEILING_DB, OVERSHOOT_DB
from moodgen.render.loudness import LoudnessMeter
from moodgen.render.presets import LONGEST_RING_S, measured_preset
from moodgen.render.renderer import Renderer

LUFS_RANGE = (-50.0, -6.0)

_BLOCK_FRAMES = 131_072
_FADE_S, _FADE_SHARE = 0.6, 0.15
_FADED_SHARE_OF_RING = 0.35
_STATED_S = 0.3
"""The last chord is stated for this long before its diminuendo."""
_PREPARED_NOTES = 2_000
_JOIN_S = 0.02
_SETTLING_S = 0.5
"""The time that the limiter is given to settle before a loop begins."""
_CLOSE_LU, _PROMISED_LU = 0.1, 0.2
_MOST_PASSES = 8
_MOST_LIMITING_DB = 24.0


class Sound:
    """Everything is checked on construction. Reading it again gives the same samples."""

    def __init__(
        self,
        score: Score,
        *,
        sample_rate: int = DEFAULT_RATE,
        soundfont: str | os.PathLike[str] | None = None,
        lufs: float | None = None,
    ) -> None:
        self.sample_rate = checked_integer("sample_rate", sample_rate, LOWEST_RATE, HIGHEST_RATE)
        self._lufs = score.lufs if lufs is None else checked_number("lufs", lufs, *LUFS_RANGE)
        programs = np.flatnonzero(np.bincount(score.notes.program)).tolist()
        self._bank = checked_bank(soundfont, programs)
        for program in programs:
            measured_preset(self._bank, program)
        self._score, self._played = score, _held_on(score)
        self.n_frames = round(score.seconds * self.sample_rate)
        self.roles = score.roles
        """The roles that have notes."""
        self._trim_db: float | None = None

    def blocks(self, progress: Progress | None = None) -> Iterator[Samples]:
        """The mix, in blocks of (frames, 2) that total `n_frames`."""
        for (block,) in self._levelled(progress, stems=False):
            yield block

    def stem_blocks(self, progress: Progress | None = None) -> Iterator[dict[str, Samples]]:
        """The same blocks by role, each with its own reverb. They sum to the mix."""
        for blocks in self._levelled(progress, stems=bool(self.roles)):
            yield dict(zip(self.roles, blocks, strict=False))

    def _levelled(self, progress: Progress | None, *, stems: bool) -> Iterator[list[Samples]]:
        # The number of measuring passes is not known, so each takes a part of what is left.
        done = 0.0

        def render(trim_db: float, share: float, stems: bool = False) -> Iterator[list[Samples]]:
            nonlocal done
            left, n_done = 1 - done, 0
            for blocks in self._render(trim_db, stems=stems):
                n_done += len(blocks[0])
                done = 1 - left * (1 - share * n_done / self.n_frames)
                yield blocks
                if progress:
                    progress(done)

        if self._lufs is not None and self._trim_db is None:
            self._trim_db = self._find_trim(self._lufs, lambda trim_db: render(trim_db, 0.4))
        yield from render(self._trim_db or 0.0, 1.0, stems)

    def _find_trim(
        self, target: float, render: Callable[[float], Iterator[list[Samples]]]
    ) -> float:
        """The gain that reaches `target`, by the secant method where the limiter works."""
        trim_db, slope, most_db = 0.0, 1.0, math.inf
        tried: list[tuple[float, float]] = []
        for _ in range(_MOST_PASSES):
            meter, peak = LoudnessMeter(self.sample_rate), 0.0
            for (block,) in render(trim_db):
                meter.add(block)
                peak = max(peak, block.max(), -block.min())
            # Meters differ over whether a last, partly filled window counts, which in a very
            # short clip is worth 0.6 LU. This aims between the two readings.
            lufs = meter.lufs
            meter.add(np.zeros((self.sample_rate // 20, 2), np.float32))
            lufs = (lufs + meter.lufs) / 2
            if lufs == -math.inf:
                raise MoodgenError(f"lufs is {target:g}, but this piece is silent; omit it")
            short_db = target - lufs
            unlimited = peak * db_to_gain(max(short_db, 0)) < db_to_gain(CEILING_DB - OVERSHOOT_DB)
            if unlimited and lufs > LUFS_RANGE[0]:
                return trim_db + short_db
            if abs(short_db) < _CLOSE_LU:
                return trim_db
            if tried:
                slope = min(max((lufs - tried[-1][1]) / (trim_db - tried[-1][0]), 0.05), 1.0)
            else:
                most_db = CEILING_DB - 20 * math.log10(peak) + _MOST_LIMITING_DB
            tried.append((trim_db, lufs))
            if trim_db == most_db and short_db > 0:
                break
            trim_db = min(trim_db + short_db / slope, most_db)
        trim_db, lufs = min(tried, key=lambda each: abs(each[1] - target))
        if abs(lufs - target) > _PROMISED_LU:
            raise MoodgenError(
                f"lufs is {target:g}, but this piece reaches only {lufs:.1f} with its peaks "
                f"under -1 dBTP; choose {math.floor(lufs)} or lower"
            )
        return trim_db

    def _render(self, trim_db: float, *, stems: bool) -> Iterator[list[Samples]]:
        """A loop is begun early, so that the tails of earlier laps are sounding at its start.

        Its last moments are blended into the frames that led up to that start, which differ
        from them only by the rounding of the limiter and the reverb.
        """
        score, rate = self._score, self.sample_rate
        lead = round((score.mix.reverb_s + _SETTLING_S) * rate / STEP) * STEP if score.loop else 0
        closing_s = _JOIN_S if score.loop else min(_FADE_S, _FADE_SHARE * score.seconds)
        if score.ending:
            closing_s = _FADED_SHARE_OF_RING * (score.seconds - score.ending.landing_s)
        rise = fade_in(round(closing_s * rate))[:, None]
        n_stems = len(self.roles) if stems else 1
        lead_ins = np.zeros((n_stems, len(rise), 2), np.float32)
        at = -lead
        for blocks in self._stream(lead, trim_db, stems=stems):
            n_frames = len(blocks[0])
            for block, lead_in in zip(blocks, lead_ins, strict=True):
                here, there = _overlap(at, n_frames, -len(rise), len(rise))
                lead_in[there] = block[here]
                here, there = _overlap(at, n_frames, self.n_frames - len(rise), len(rise))
                block[here] += (lead_in[there] - block[here]) * rise[there]
            kept, _ = _overlap(at, n_frames, 0, self.n_frames)
            if kept.stop > kept.start:
                yield [block[kept] for block in blocks]
            at += n_frames
            if at >= self.n_frames:
                return

    def _stream(self, lead: int, trim_db: float, *, stems: bool) -> Iterator[list[Samples]]:
        """Endless blocks from `lead` frames before the start."""
        score, mix = self._score, self._score.mix
        renderer = Renderer(
            mix._replace(channels={role: mix.channels[role] for role in self.roles}),
            sample_rate=self.sample_rate,
            bank=self._bank,
            block_frames=_BLOCK_FRAMES,
            stems=stems,
        )
        if score.ending:
            renderer.die_away(score.ending.landing_s + _STATED_S, score.seconds)
        renderer.prepare(self._played[:_PREPARED_NOTES])
        notes, points = self._notes(lead), self._points(lead)
        coming, steered_s = next(notes, None), -math.inf
        while True:
            horizon_s = renderer.horizon_s
            while coming and coming[0].onset_s < horizon_s:
                renderer.add(*coming)
                coming = next(notes, None)
            while steered_s < horizon_s and (point := next(points, None)):
                steered_s, brightness = point
                renderer.steer(steered_s, trim_db, brightness)
            yield list(renderer.read_stems().values()) if stems else [renderer.read()]

    def _lap_frames(self, lead: int) -> Iterator[int]:
        """Where each lap of a loop starts, from the first that can still be heard."""
        n_before = math.ceil((lead + LONGEST_RING_S * self.sample_rate) / self.n_frames)
        return itertools.count(lead - n_before * self.n_frames, self.n_frames)

    def _notes(self, lead: int) -> Iterator[tuple[Note, float]]:
        """Each note with its gain."""
        score, notes, rate = self._score, self._played, self.sample_rate
        gains_db = score.gain_db[np.searchsorted(score.beat_times_s[1:], notes.onset_s, "right")]
        if not score.loop or not len(notes):
            yield from zip(notes, gains_db.data, strict=True)
            return
        for lap in self._lap_frames(lead):
            heard = notes.end_s + LONGEST_RING_S > -lap / rate
            for note, gain_db in zip(notes[heard], gains_db[heard].data, strict=True):
                yield note._replace(onset_s=(lap + round(note.onset_s * rate)) / rate), gain_db

    def _points(self, lead: int) -> Iterator[tuple[float, float]]:
        score = self._score
        points = np.column_stack([score.beat_times_s, score.brightness])
        if score.loop:
            # The last beat leads to the first point of the next lap.
            points = points[:-1]
        for lap in self._lap_frames(lead) if score.loop else (0,):
            for at_s, brightness in map(np.ndarray.tolist, points):
                yield at_s + lap / self.sample_rate, brightness


def _held_on(score: Score) -> Notes:
    """The notes, with those that a clip's last chord holds lasting to its end."""
    notes = score.notes
    if not score.ending:
        return notes
    held = notes.end_s > score.ending.release_s - 1e-6
    return replace(notes, length_s=np.where(held, score.seconds - notes.onset_s, notes.length_s))


def _overlap(start: int, length: int, other_start: int, other_length: int) -> tuple[slice, slice]:
    """The frames that two spans share, as a slice of each."""
    first = max(start, other_start)
    last = max(first, min(start + length, other_start + other_length))
    return slice(first - start, last - start), slice(first - other_start, last - other_start)
