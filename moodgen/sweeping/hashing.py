"""The hash of what a clip's file holds.

For WAV and FLAC it is of the samples, as interleaved little-endian 16-bit integers, so tags do not
count. For other files it is of the bytes, as decoders of lossy audio differ in their last bits.
"""

import hashlib
from pathlib import Path

from moodgen.core.arrays import Samples
from moodgen.formats.wav_write import to_pcm16

LOSSLESS = (".wav", ".flac")

_FRAMES_AT_ONCE = 32_768


def hash_of_samples(samples: Samples) -> str:
    """What a lossless file of these samples will have."""
    digest = hashlib.sha256()
    for start in range(0, len(samples), _FRAMES_AT_ONCE):
        digest.update(to_pcm16(samples[start : start + _FRAMES_AT_ONCE]).data)
    return f"sha256:{digest.hexdigest()}"


def hash_of_file(path: Path) -> str:
    with path.open("rb") as file:
        if path.suffix not in LOSSLESS:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
        import soundfile

        digest = hashlib.sha256()
        for block in soundfile.blocks(file, _FRAMES_AT_ONCE, dtype="int16"):
            digest.update(block.astype("<i2", copy=False).data)
    return f"sha256:{digest.hexdigest()}"
