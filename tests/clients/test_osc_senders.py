"""Pure Data and oscsend steer an engine whose audio this test pulls."""

import contextlib
import json
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage
from websockets.sync.client import connect

import moodgen

PATCHES = Path(__file__).parents[2] / "clients/puredata"
PD = ["pd", "-nogui", "-noaudio", "-nomidi", "-noprefs", "-stderr", "-path", PATCHES]
START = {"style": "piano", "mood": "calm", "seed": 3}
N_FRAMES = 4 * 48_000
# The last is refused, which shows that those before it have arrived.
COMMANDS = {
    "mood happy 0.5": "sf",
    "arousal 1 0.25 beat": "ids",
    "stinger hit": "s",
    "layer bass 0.5": "sf",
    "duck 6 1": "ii",
    "style chiptune": "s",
    "pause": "",
    "resume": "",
    "end 1": "i",
    "stinger kazoo": "s",
}


@contextlib.contextmanager
def listening(ready):
    with connect(ready["url"], proxy=None, max_queue=None) as link:
        link.send(json.dumps({"type": "start", **START}))
        assert json.loads(link.recv(60))["type"] == "started"
        yield link


def check_sound(link):
    engine = moodgen.Engine(**START)
    engine.set_mood("happy", over_s=0.5)
    engine.set_mood(arousal=1, over_s=0.25, when="beat")
    engine.stinger("hit")
    engine.set_layer("bass", 0.5)
    engine.duck(6, for_s=1)
    engine.set_style("chiptune")
    engine.end(1)
    link.send(json.dumps({"type": "pull", "frames": N_FRAMES}))
    heard = b""
    while len(heard) < 8 * N_FRAMES:
        heard += data if isinstance(data := link.recv(60), bytes) else b""
    np.testing.assert_array_equal(np.frombuffer(heard, "<f4"), engine.read(N_FRAMES).ravel())
    return engine.events()


@pytest.fixture
def replies():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        yield receiver


def test_oscsend(start_server, replies):
    ready = start_server("--osc", 0, "--osc-reply", replies.getsockname()[1])
    with listening(ready) as link:
        for command, types in COMMANDS.items():
            name, *values = command.split()
            address = ["127.0.0.1", str(ready["osc_port"]), f"/moodgen/{name}"]
            subprocess.run(["oscsend", *address, types, *values], check=True)
        assert "kazoo" in OscMessage(replies.recv(1024)).params[0]
        check_sound(link)


def test_pure_data_steers_and_hears_the_beat(start_server, replies, tmp_path):
    reply_port = replies.getsockname()[1]
    ready = start_server("--osc", 0, "--osc-reply", reply_port)
    (tmp_path / "song.pd").write_text(
        "#N canvas 0 0 400 300 12;\n#X obj 0 0 r go;\n"
        f"#X obj 0 30 moodgen {ready['osc_port']} {reply_port};\n#X obj 0 60 print heard;\n"
        "#X connect 0 0 1 0;\n#X connect 1 0 2 0;\n"
    )
    sending = "; ".join(f"go {command}" for command in COMMANDS)
    with listening(ready) as link:
        replies.close()
        command = ["timeout", "120", *PD, "-open", tmp_path / "song.pd", "-send", sending]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as pd:
            try:
                heard = (line.split()[1:] for line in pd.stderr if line.startswith("heard:"))
                assert "kazoo" in " ".join(next(heard))
                beats = [event for event in check_sound(link) if event["type"] == "beat"]
                assert len(beats) > 1
                for beat in beats:
                    words = next(words for words in heard if words[0] == "beat")
                    assert words[1:3] == [str(beat["bar"]), str(beat["beat"])]
            finally:
                pd.terminate()


def test_the_help_patch_opens_without_complaint(replies, tmp_path):
    """Its reply port is changed for a free one, and it sends nothing until it is clicked."""
    text = (PATCHES / "moodgen-help.pd").read_text().replace("9001", str(replies.getsockname()[1]))
    replies.close()
    (tmp_path / "help.pd").write_text(text)
    command = [*PD, "-nrt", "-open", tmp_path / "help.pd", "-send", "pd quit"]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60).stderr == ""
