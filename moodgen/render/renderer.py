"""Notes in, mastered stereo out, a block at a time: mixer, reverb, tone and limiter."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from moodgen.core.arrays import Samples
from moodgen.core.errors import MoodgenError
from moodgen.core.notes import Note
from moodgen.core.score import Mix
from moodgen.render.backlog import Backlog
from moodgen.render.bank import Bank
from moodgen.render.checkpoint import Checkpoint
from moodgen.render.curves import STEP, peak
from moodgen.render.limiter import Limiter
from moodgen.render.mixer import Mixer
from moodgen.render.reverb import Reverb
from moodgen.render.tone import Tone

_FULL_SCALE = 0.999
_MOST_MIXED_AHEAD = 24_576
_HEAP_BYTES = 16 << 20
_LONGEST_LIVE_BLOCK_S = 0.047
"""A command waits up to one block and takes another to arrive, which must be within 100 ms."""


def live_block_frames(sample_rate: int) -> int:
    """The block for live play: a power of two or three times one, for the reverb's transforms."""
    sizes = (factor * STEP << shift for factor in (1, 3) for shift in range(8))
    return max(size for size in sizes if size <= _LONGEST_LIVE_BLOCK_S * sample_rate)


class Renderer:
    """Times are seconds from the first frame. Any length of block gives the same sound.

    The limiter looks ahead, so notes and control points before `horizon_s` must be given
    before each read. A note or release that comes late takes effect as soon as it can. Notes
    with negative onsets, given before the first read, are joined part of the way through.
    """

    def __init__(
        self, mix: Mix, *, sample_rate: int, bank: Bank, block_frames: int, stems: bool = False
    ) -> None:
        if block_frames <= 0 or block_frames % STEP:
            raise MoodgenError(f"block_frames is {block_frames}; it must be a multiple of {STEP}")
        # Once glibc has freed a piece this large, it stops handing each block's arrays back to
        # the kernel and faulting them in again, which took a fifth of the time.
        np.empty(_HEAP_BYTES, np.uint8)
        self.frame = 0
        """The first frame of the next block."""
        self._sample_rate = sample_rate
        self._bank = bank
        self._block_frames = block_frames
        self._roles = tuple(mix.channels)
        self._reverbs = [self._reverb(mix) for _ in range(len(self._roles) if stems else 1)]
        self._backlog: Backlog | None = None
        self._room_s = mix.reverb_s
        self._left_rooms: list[tuple[Reverb, int]] = []
        self._tone = Tone(sample_rate=sample_rate, n_rows=2 * len(self._reverbs))
        self._limiter = Limiter(sample_rate=sample_rate, n_rows=2 * len(self._reverbs))
        self._ahead = self._tone.delay_frames + self._limiter.delay_frames
        most_frames = max(block_frames, self._ahead, _MOST_MIXED_AHEAD)
        apart = self._roles if stems else ()
        self._mixer = Mixer(
            mix, sample_rate=sample_rate, bank=bank, most_frames=most_frames, stems=apart
        )
        self._buses = np.empty((len(self._reverbs), 3, most_frames), np.float32)
        self._n_used = self._n_mixed = 0
        """Of the frames in the buses."""
        self._mastered: Samples = np.empty((2 * len(self._reverbs), 0), np.float32)
        """What follows the frames that are used."""
        self._before_mastering = Checkpoint(), 0
        self._settled_s, self._n_trusted = 0.0, block_frames

    @property
    def horizon_s(self) -> float:
        """How far the next read looks: about 15 ms past the end of its block."""
        return (self.frame + self._block_frames + self._ahead) / self._sample_rate

    def prepare(self, notes: Iterable[Note]) -> None:
        """Name notes that are to come, so that each sound is recorded once."""
        self._backlog = Backlog(notes, bank=self._bank, sample_rate=self._sample_rate)
        # A second thread saves waiting, but costs more than it is worth for a few notes.
        if self._backlog.mostly_new:
            self._backlog.record_in_background()

    def add(self, note: Note, gain_db: float = 0.0, layer: str | None = None) -> int:
        """Play a note, whose length may be infinite. The result names it to `release`.

        It keeps `gain_db` for as long as it sounds, in the reverb too. A note given a `layer`
        is faded with that and not with its role, and takes no part in dying away.
        """
        self._unmix(note.onset_s)
        return self._mixer.add(note, gain_db, layer)

    def settle(self, until_s: float) -> None:
        """Say that no note is likely to be added or released before this time.

        Short blocks are then mixed several at once, which costs less. That is undone if need be.
        """
        self._settled_s = until_s

    def fade(self, gains: Mapping[str, float]) -> None:
        """Take each layer to a gain over the next block. One that is not named has 1."""
        self._mixer.fades = gains
        if self._mixer.fading:
            self._unmix()

    def remix(self, mix: Mix) -> None:
        """Place later notes by another mix, in its room, while the old room rings out.

        This is for a renderer without `stems`.
        """
        self._unmix()
        self._mixer.place(mix)
        silent_from = self.frame + self._block_frames + round(self._room_s * self._sample_rate)
        self._left_rooms.append((self._reverbs[0], silent_from))
        self._reverbs, self._room_s = [self._reverb(mix)], mix.reverb_s

    def die_away(self, start_s: float, end_s: float) -> None:
        """Take sustained notes down to nothing over this span. The others decay by themselves."""
        self._unmix()
        self._mixer.die_away(range(*(round(at_s * self._sample_rate) for at_s in (start_s, end_s))))

    def release(self, note_id: int, end_s: float) -> None:
        """End a note at this time, unless it ends sooner."""
        self._unmix(end_s)
        self._mixer.release(note_id, end_s)

    def steer(self, at_s: float, gain_db: float, brightness: float) -> None:
        """Move in a straight line from the point before to this one, and drop any after it.

        With no points, the gain is 0 dB and the brightness 0.5, which leaves the sound as it is.
        """
        self._unmaster()
        self._tone.steer(at_s, gain_db, brightness)

    def read(self) -> Samples:
        """The next block of the mix, (frames, 2)."""
        stems = self._next_block()
        return _interleaved(stems[0] if len(stems) == 1 else stems.sum(axis=0))

    def read_stems(self) -> dict[str, Samples]:
        """The next block of each of the mix's roles, from a renderer made with `stems`."""
        stems = self._next_block()
        if peak(stems) > _FULL_SCALE:
            _share_out_peaks(stems)
        return dict(zip(self._roles, map(_interleaved, stems), strict=True))

    def _reverb(self, mix: Mix) -> Reverb:
        return Reverb(
            reverb_s=mix.reverb_s,
            level_db=mix.reverb_db,
            sample_rate=self._sample_rate,
            block_frames=self._block_frames,
        )

    def _next_block(self) -> Samples:
        if self._backlog:
            self._backlog.record(self.horizon_s)
        if not self.frame:
            self._advance(self._ahead)
        self.frame += self._block_frames
        return self._advance(self._block_frames)

    def _advance(self, n_frames: int) -> Samples:
        """(stems, 2, frames), which lag the mixer by the look-ahead."""
        if self._n_used == self._n_mixed:
            self._mix(n_frames * self._blocks_to_mix())
        if not self._mastered.size:
            stop = self._n_mixed if self._tone.steady else self._n_used + n_frames
            self._master(self._n_used, stop)
        out, self._mastered = self._mastered[:, :n_frames], self._mastered[:, n_frames:]
        self._n_used += n_frames
        return out.reshape(-1, 2, n_frames)

    def _blocks_to_mix(self) -> int:
        """Few after a surprise, and then more each time, so that little is mixed in vain."""
        if not self._mixer.frame or self._mixer.fading:
            self._n_trusted = self._block_frames
            return 1
        self._n_trusted = min(2 * self._n_trusted, _MOST_MIXED_AHEAD)
        settled = min(self._settled_s * self._sample_rate - self._mixer.frame, self._n_trusted)
        return max(int(settled / self._block_frames), 1)

    def _master(self, start: int, stop: int) -> None:
        self._before_mastering = Checkpoint(self._tone, self._limiter), start
        sides = self._buses[:, :2, start:stop].reshape(-1, stop - start)
        self._mastered = self._limiter.process(self._tone.process(sides))

    def _unmaster(self) -> None:
        if self._mastered.size:
            checkpoint, start = self._before_mastering
            checkpoint.restore()
            self._master(start, self._n_used)
            self._mastered = self._mastered[:, :0]

    def _mix(self, n_frames: int) -> None:
        buses = self._buses[:, :, :n_frames]
        self._n_used, self._n_mixed = 0, n_frames
        self._mixer.mix(buses)
        for reverb, bus in zip(self._reverbs, buses, strict=True):
            reverb.add(bus[2], bus[:2])
        self._left_rooms = [left for left in self._left_rooms if left[1] > self.frame]
        for reverb, _ in self._left_rooms:
            reverb.add(np.zeros(n_frames, np.float32), buses[0, :2])

    def _unmix(self, at_s: float = -math.inf) -> None:
        """Give up what was mixed ahead, if something changes at a time before its end."""
        if self._n_used == self._n_mixed or at_s * self._sample_rate >= self._mixer.frame:
            return
        self._unmaster()
        self._mixer.frame -= self._n_mixed - self._n_used
        self._n_mixed, self._n_trusted = self._n_used, self._block_frames
        for reverb, bus in zip(self._reverbs, self._buses, strict=True):
            reverb.redo(bus[2, : self._n_used])
        for reverb, _ in self._left_rooms:
            reverb.redo(np.zeros(self._n_used, np.float32))


def _interleaved(sides: Samples) -> Samples:
    block = np.empty((sides.shape[1], 2), np.float32)
    block[:, 0], block[:, 1] = sides
    return block


def _share_out_peaks(stems: Samples) -> None:
    """Where stems cancel, one can pass full scale though the mix does not.

    Those samples are drawn towards the stems' mean, which leaves their sum as it was.
    """
    mean = stems.mean(axis=0)
    apart = stems - mean
    room = _FULL_SCALE - np.sign(apart) * mean
    stems[:] = mean + apart * (room / np.maximum(np.abs(apart), room)).min(axis=0)
