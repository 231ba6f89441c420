"""A style of one's own, which extends a built-in one."""

from pathlib import Path

import moodgen

piece = moodgen.generate(
    mood="eerie", style=Path(__file__).with_name("music_box.toml"), seconds=20, seed=3
)
print(piece, *piece.save("music-box.wav", "music-box.musicxml"), sep="\n")
