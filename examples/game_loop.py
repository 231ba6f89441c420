"""A seamless loop for a game, with a file for each role so that layers can be faded in."""

import moodgen

piece = moodgen.generate(
    mood="adventurous", style="orchestral", bars=16, loop=True, cues={"tempo_bpm": 120}, seed=2
)
print(piece, *piece.save("overworld.ogg", stems=True), sep="\n")
