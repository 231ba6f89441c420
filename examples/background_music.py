"""A bed for a voice-over: no melody, a set loudness, and a mood that follows the script."""

import moodgen

script = [(0, "curious"), (12, "curious"), (20, "uneasy"), (28, "hopeful")]
piece = moodgen.generate(
    path=script, seconds=36, style="lofi", seed=4, without=["melody", "counter"], lufs=-26
)
print(piece, *piece.save("voice-over-bed.flac", "voice-over-bed.png"), sep="\n")
