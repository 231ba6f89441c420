"""The papers' ways of cutting the plane of ratings into classes."""

from typing import NamedTuple

import numpy as np

from moodgen.core.arrays import FloatArray, IntArray


class Scheme(NamedTuple):
    names: tuple[str, ...]
    centres: tuple[tuple[float, float], ...]
    """The valence and arousal of each class, on −1…1."""
    margin: float = 0.0
    """Clips rated this near the origin belong to no class, and are left out."""

    def nearest(self, points: FloatArray) -> IntArray:
        """The class of each (valence, arousal), as a place in `names`."""
        return np.asarray(np.linalg.norm(points[:, None] - self.centres, axis=2).argmin(axis=1))


SCHEMES = {
    "quadrants": Scheme(
        ("cheerful", "angry", "sad", "calm"),
        ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)),
        margin=0.05,
    ),
    "five": Scheme(
        ("aroused", "cheerful", "sad", "calm", "angry"),
        ((0.0, 0.7), (0.6, 0.3), (-0.6, -0.3), (0.6, -0.3), (-0.6, 0.3)),
    ),
    "moods": Scheme(
        ("happy", "exciting", "sad", "silent"), ((0.7, 0.0), (0.0, 0.7), (-0.7, 0.0), (0.0, -0.7))
    ),
}
"""Xia and Xu's four and five classes in their order, and the Bollywood system's four moods."""
