"""Convolution reverb from a mono send, at a fraction of the sample rate."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from moodgen.core.arrays import Samples
from moodgen.render.curves import QUICK_TAPS, db_to_gain, interpolator
from moodgen.render.room import room_response

_LOWEST_RATE = 11_000
_TAPS = QUICK_TAPS
"""For each phase of the resampler."""
_KAISER_BETA = 7.5
"""Keeps the images of the middle register, where music is loudest, 75 dB down."""
_BATCH = 4
"""numpy transforms four rows at once in little more than the time of two."""
_LONG_PARTITION = 1024


class Reverb:
    """Uniformly partitioned overlap-save, so that the length of a block changes only the speed."""

    def __init__(
        self, *, reverb_s: float, level_db: float, sample_rate: int, block_frames: int
    ) -> None:
        self._factor = 1 << max(int(math.log2(sample_rate / _LOWEST_RATE)), 0)
        size = block_frames // self._factor
        self._size = size // _BATCH if size >= _BATCH * _LONG_PARTITION else size
        self._response = _partitions(reverb_s, sample_rate / self._factor, self._size)
        self._taps = interpolator(self._factor, _TAPS, _KAISER_BETA)
        self._down_taps = self._taps[:, ::-1] * np.float32(db_to_gain(level_db) / self._factor)
        self._send_before: Samples = np.zeros((_TAPS - 1) * self._factor, np.float32)
        self._low_before: Samples = np.zeros(self._size, np.float32)
        self._wet_before: Samples = np.zeros((2, _TAPS - 1), np.float32)
        self._spectra = np.zeros((len(self._response) - 1, self._size + 1), np.complex64)

    def add(self, send: Samples, out: Samples) -> None:
        """Add the room's answer to `out`, (2, frames). Only the first call may be a part block."""
        low = self._decimate(send)
        n_low = len(low)
        if n_low % self._size:
            low = np.pad(low, (-n_low % self._size, 0))
        self._interpolate(self._convolve(low)[:, -n_low - _TAPS + 1 :], out)

    def _decimate(self, send: Samples) -> Samples:
        joined = np.concatenate([self._send_before, send])
        self._send_before = joined[len(send) :].copy()
        low = np.correlate(joined[:: self._factor], self._down_taps[0])
        for phase in range(1, self._factor):
            low += np.correlate(joined[phase :: self._factor], self._down_taps[phase])
        return low

    def _convolve(self, low: Samples) -> Samples:
        """The wet signal, after as many of its earlier frames as the interpolator needs."""
        size, n_partitions = self._size, len(self._response)
        rows = np.concatenate([self._low_before, low]).reshape(-1, size)
        self._low_before = rows[-1]
        # Without a norm, numpy transforms float32 in double precision.
        fresh = np.fft.rfft(np.concatenate([rows[:-1], rows[1:]], axis=1), norm="ortho")
        spectra = np.concatenate([self._spectra, fresh])
        self._spectra = spectra[len(fresh) :]
        summed = np.empty((2, len(fresh), size + 1), np.complex64)
        for row in range(len(fresh)):
            (self._response * spectra[row : row + n_partitions, None]).sum(0, out=summed[:, row])
        wet = np.fft.irfft(summed, norm="ortho")[:, :, size:]
        joined = np.concatenate([self._wet_before, *wet.swapaxes(0, 1)], axis=1)
        self._wet_before = joined[:, 1 - _TAPS :].copy()
        return joined

    def _interpolate(self, wet: Samples, out: Samples) -> None:
        for source, side in zip(wet, out, strict=True):
            side[:: self._factor] += source[_TAPS // 2 - 1 : -_TAPS // 2]
            for phase in range(1, self._factor):
                side[phase :: self._factor] += np.correlate(source, self._taps[phase])


@lru_cache(maxsize=16)
def _partitions(reverb_s: float, sample_rate: float, size: int) -> NDArray[np.complex64]:
    """Spectra of the response in pieces, as (pieces, 2, bins), the last piece first."""
    response = room_response(reverb_s, sample_rate)
    pieces = np.pad(response, ((0, 0), (0, -response.shape[1] % size))).reshape(2, -1, size)
    spectra = np.fft.rfft(pieces, 2 * size, norm="forward") * (2 * size)
    return np.ascontiguousarray(spectra.swapaxes(0, 1)[::-1])
