"""Ask for a mood, see what the analyser hears, and correct the piece."""

import moodgen

for refine in (False, True):
    piece = moodgen.generate(valence=-0.3, arousal=0.4, seconds=30, seed=1, refine=refine)
    print(f"refine={refine}:", moodgen.analyse(piece))

piece.save("model.mid")
print("In the same mood:", moodgen.generate(like="model.mid", style="chiptune", seed=1))
