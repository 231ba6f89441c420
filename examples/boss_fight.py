"""A boss fight, played offline. A game would call `read` from its audio callback instead."""

import moodgen

music = moodgen.Engine(mood="mysterious", style="orchestral", seed=11, log=True)


def play(seconds: float) -> None:
    music.read(round(seconds * music.sample_rate))
    for event in music.events():
        if event["type"] in ("section", "stinger", "ended"):
            print(f"{event['frame'] / music.sample_rate:5.1f} s", event.get("name", event["type"]))


play(8)
checkpoint = music.state()  # moodgen.Engine.restore(checkpoint) comes back here.
music.duck(12, for_s=3)  # The boss speaks.
play(3)
music.stinger("danger")
music.set_mood(valence=-0.7, arousal=0.5, when="beat")
for health in (0.75, 0.5, 0.25, 0.0):
    play(5)
    music.stinger("hit")
    music.set_mood(arousal=1 - health / 2, over_s=2)
music.stinger("victory")
music.set_mood("triumphant", when="beat")
play(8)
music.end()
play(10)
print(*music.take().save("boss-fight.ogg", "boss-fight.mid"), sep="\n")
