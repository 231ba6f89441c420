"""A bed for a video's voice-over: no melody, a set loudness, and a mood that follows the script."""

import moodgen

script = [
    (12.0, "curious", "The lighthouse had been dark for years."),
    (8.5, "uneasy", "Then, one night, it was not."),
    (15.5, "hopeful", "Somebody had come home."),
]
path, now = [], 0.0
for seconds, mood, _ in script:
    # Each scene holds its mood, and turns to the next in its last two seconds.
    path += [(now, mood), (now + seconds - 2, mood)]
    now += seconds

piece = moodgen.generate(
    path=path, seconds=now, style="lofi", seed=4, without=["melody", "counter"], lufs=-26
)
print(piece, *piece.save("voice-over-bed.flac", "voice-over-bed.png", sample_rate=48_000), sep="\n")
