"""The low, middle and high thirds of a mood axis."""

import numpy as np

from moodgen.core.arrays import FloatArray, IntArray

THIRDS = ("low", "middle", "high")


def thirds(targets: FloatArray) -> IntArray:
    """Places in `THIRDS`. They are rounded, so that a grid's rows at ±1/3 fall alike."""
    return np.asarray(1 + np.sign(targets) * (np.abs(targets).round(2) > 0.33), np.int64)
