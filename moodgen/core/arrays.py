"""Names for the kinds of array that cross package boundaries."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Samples = NDArray[np.float32]
"""Audio, full scale at ±1: (frames, 2) for stereo, (frames,) for mono."""
