import json
import os
import random
from pathlib import Path

import numpy as np
import pretty_midi
import pytest

import moodgen
from moodgen import Engine, MoodgenError, Take
from moodgen.core.metre import METRES
from moodgen.engine.stream.commands import LAYERS
from moodgen.styles.load import style_names

EFFORT = int(os.environ.get("MOODGEN_TEST_EFFORT", "1"))
RATE = 48_000
FORMAT_1 = Path(__file__).with_name("format-1")


def steer_at_random(engine, chance):
    when = chance.choice(["now", "beat", "bar"])
    point = chance.uniform(-1, 1), chance.uniform(-1, 1)
    chance.choice(
        [
            lambda: engine.set_mood(*point, when=when),
            lambda: engine.set_mood(*point, over_s=3 * chance.random(), when=when),
            lambda: engine.stinger(chance.choice(engine.stingers), when=when),
            lambda: engine.set_layer(chance.choice(LAYERS), 2 * chance.random(), when=when),
            lambda: engine.duck(20 * chance.random(), for_s=chance.random()),
            lambda: engine.set_style(chance.choice(style_names())),
            lambda: engine.end(chance.randint(1, 4)),
            engine.pause,
            engine.resume,
            engine.resume,
            engine.restart,
        ]
    )()


@pytest.mark.parametrize("seed", range(4 * EFFORT))
def test_any_performance_stays_clean_replays_and_restores(seed, tmp_path):
    chance = random.Random(seed)
    engine = Engine(
        style=chance.choice(style_names()),
        metre=chance.choice(list(METRES)),
        seed=seed,
        log=True,
        note_events=True,
    )
    blocks = [engine.read(5000)]
    for _ in range(30):
        steer_at_random(engine, chance)
        blocks.append(engine.read(chance.choice([0, 300, 3000, 30_000, 100_000])))
    heard, events = np.concatenate(blocks), engine.events()
    assert np.abs(heard).max() < 0.9
    assert [event["frame"] for event in events] == sorted(event["frame"] for event in events)

    engine.take().save(tmp_path / "take.json", tmp_path / "take.MID")
    assert np.array_equal(Take.load(tmp_path / "take.json").audio(), heard)
    midi = pretty_midi.PrettyMIDI(str(tmp_path / "take.MID"))
    struck = sum(event["type"] == "note" and event["gain"] > 0 for event in events)
    assert sum(len(track.notes) for track in midi.instruments) == pytest.approx(struck, rel=0.1)

    engine.resume()
    state = engine.state()
    assert len(json.dumps(state)) < 40_000
    restored = Engine.restore(state, note_events=True)
    futures = []
    for each in (engine, restored):
        each.read(5 * RATE)
        futures.append([{**event, "frame": 0, "gain": 0} for event in each.events()])
    # Only a restart falls where the blocks do, and a restored engine's begin elsewhere.
    beats = [[(e["bar"], e["beat"]) for e in future if e["type"] == "beat"] for future in futures]
    assert len(set(beats[0]) ^ set(beats[1])) <= 1


@pytest.mark.parametrize("style", ["piano", "orchestral"])
def test_a_restored_engine_plays_on_with_the_same_sound_and_events(style):
    engine = Engine(0.4, 0.6, style=style, seed=5, note_events=True)
    engine.read(7 * RATE + 123)
    engine.set_layer("bass", 0.5, when="bar")
    engine.stinger("discovery", when="bar")
    engine.events()
    start = engine.frame
    # As a game might: inside a save file of its own, with every number a double.
    kept = json.dumps(json.loads(engine.state(), parse_int=float), indent=2, sort_keys=True)
    restored = Engine.restore(kept, note_events=True)
    ours, theirs = restored.read(8 * RATE), engine.read(8 * RATE)
    assert [
        event | {"frame": event["frame"] + start} for event in restored.events()[2:]
    ] == engine.events()
    assert np.abs(ours[:16]).max() < 1e-3
    early = slice(2048, RATE // 4)
    assert np.corrcoef(ours[early, 0], theirs[early, 0])[0, 1] > 0.8
    assert np.corrcoef(ours[5 * RATE :, 0], theirs[5 * RATE :, 0])[0, 1] > 0.999


def test_the_midi_of_a_take_has_its_notes_on_its_bars():
    engine = Engine(0.5, 0.3, style="folk", seed=1, log=True, note_events=True)
    engine.read(4 * RATE)
    engine.set_mood(-0.5, 0.9)
    engine.read(6 * RATE)
    events, take = engine.events(), engine.take()
    times_s = {
        kind: [e["frame"] / RATE for e in events if e["type"] == kind] for kind in ("note", "bar")
    }
    assert take.notes.onset_s == pytest.approx(times_s["note"], abs=1e-4)
    assert take.score.bar_times_s == pytest.approx(times_s["bar"], abs=1e-4)
    assert take.midi_bytes() == engine.recent().midi_bytes()
    assert moodgen.analyse(engine.recent(4)).arousal > moodgen.analyse(take).arousal


def test_a_state_saved_in_a_pause_plays_and_its_take_lines_up_with_its_sound():
    engine = Engine(0.4, -0.6, style="ambient", seed=5)
    engine.read(100_000)
    engine.pause()
    restored = Engine.restore(engine.state(), log=True)
    assert np.abs(restored.read(RATE // 2)).max() > 0.01
    assert [event["type"] for event in restored.events()[:2]] == ["section", "chord"]
    assert restored.take().score.seconds == pytest.approx(0.5)
    assert restored.take().notes.onset_s[0] == 0


def test_a_state_outlives_a_change_to_its_style(tmp_path):
    style = tmp_path / "mine.toml"
    style.write_text(
        'extends = "piano"\nstages.odd = {}\nform.clips."any any" = ["A8 odd, A8 odd, A8 odd"]\n'
    )
    engine = Engine(0.5, 0.8, style=style, seed=1)
    engine.read(9 * RATE)
    style.write_text('extends = "rock"\n')
    restored = Engine.restore(engine.state())
    assert np.abs(restored.read(4 * RATE)).max() > 0.05
    assert "section" in [event["type"] for event in restored.events()]


def test_a_state_cannot_name_a_style_outside_those_offered(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "piano"\n')
    state = Engine(style=tmp_path / "mine.toml").state()
    with pytest.raises(MoodgenError, match=r"unknown style .*choose from piano$"):
        Engine.restore(state, styles={"piano": "piano"})


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda state: state[:-9], "not an engine's state"),
        (lambda state: state.replace('"seed":1', '"seed":2'), "checksum"),
        (lambda state: state.replace('"format":1', '"format":2', 1), "format 2"),
        (lambda state: "[" * 100_000, "not an engine's state"),
        (lambda state: state + " " * (1 << 20), "limit is 1 MB"),
        (json.loads, "JSON text"),
    ],
)
def test_a_bad_state_is_refused_with_its_cause(spoil, named):
    with pytest.raises(MoodgenError, match=named):
        Engine.restore(spoil(Engine(seed=1).state()))


def test_a_take_checks_every_file_before_it_writes_any(tmp_path):
    engine = Engine(seed=1, log=True)
    engine.read(RATE)
    with pytest.raises(MoodgenError, match="suffix"):
        engine.take().save(tmp_path / "a.wav", tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*was played by")
def test_what_was_stored_in_format_1_opens():
    engine = Engine.restore((FORMAT_1 / "state.json").read_text())
    assert (engine.style, engine.seed) == ("orchestral", 7)
    assert engine.mood == pytest.approx((-0.4, 0.45), abs=0.02)
    engine.read(6 * RATE)
    assert {"stinger", "style"} <= {event["type"] for event in engine.events()}
    assert len(Take.load(FORMAT_1 / "take.json").audio()) == 5 * RATE
