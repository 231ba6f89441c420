"""Taking a mood, or a whole path of moods, from other music."""

import numpy as np

from moodgen.analysis.analyse import Source, analyse
from moodgen.core.path import LONGEST_S, MoodPath

_SPACING_S = 4.0


def path_like(source: Source, *, follow: bool) -> tuple[MoodPath, float]:
    """The mood that the analyser hears in some music, and how long that music is.

    To follow it, its curve is averaged over each few seconds, so that the composer is not jolted.
    """
    heard = analyse(source)
    points = []
    if follow:
        curve = np.column_stack(heard.curve)
        curve = curve[~np.isnan(curve).any(axis=1) & (curve[:, 0] <= LONGEST_S)]
        edges = np.flatnonzero(np.diff(curve[:, 0] // _SPACING_S)) + 1
        means = (part.mean(axis=0).tolist() for part in np.split(curve, edges) if len(part))
        points = [(time_s, (valence, arousal)) for time_s, valence, arousal in means]
    path = MoodPath.from_points(points or [(0, (heard.valence, heard.arousal))])
    return path, min(heard.seconds, LONGEST_S)
