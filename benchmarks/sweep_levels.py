"""What else the composer changes when one cue does: the table in docs/sweep.md.

python benchmarks/sweep_levels.py
"""

import itertools
from collections import Counter

import numpy as np

import moodgen
from moodgen.core.notes import Notes
from moodgen.styles.load import style_names

LEVELS = {
    "dynamics": (0.2, 0.8),
    "articulation": (0.4, 0.95),
    "brightness": (0.2, 0.8),
    "register": (60, 76),
    "dissonance": (0.1, 0.8),
    "intervals": (0.1, 0.9),
    "regularity": (0.2, 0.9),
    "density": (2, 6),
}


def shared(pair: list[Notes], *fields: str) -> float:
    """Of the notes in either clip, the share that both have, judged by these fields."""
    a, b = (
        Counter(zip(*(getattr(notes, field).round(3).tolist() for field in fields), strict=True))
        for notes in pair
    )
    return (a & b).total() / (a | b).total()


def main() -> None:
    for cue, levels in LEVELS.items():
        rng, rows = np.random.default_rng(0), []
        for style, seed in itertools.product(style_names(), range(4)):
            same = {"mood": rng.uniform(-1, 1, 2), "style": style, "seed": seed, "seconds": 15}
            pair = [moodgen.generate(**same, cues={cue: level}).notes for level in levels]
            a, b = (set(zip(notes.part, notes.program, strict=True)) for notes in pair)
            onsets = ("part", "onset_beats")
            rows.append((shared(pair, *onsets), shared(pair, *onsets, "pitch"), a == b))
        shares = " | ".join(f"{share:.0%}" for share in np.mean(rows, axis=0))
        print(f"| `{cue}` | {levels[0]}, {levels[1]} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
