"""Composing alone, beside bitcomposer, in CPU time for a minute of music.

python benchmarks/composing.py PEER_PYTHON [--rounds N] [--seed N]

PEER_PYTHON is an interpreter that has had `pip install --no-deps bitcomposer`. Most of the peer's
call synthesises instrument samples, which is not composing, so it is timed both whole and without
that. The target is set against the second. The two take turns, and no seed or mood is used twice.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np

import moodgen
from moodgen.styles.load import style_names

TARGET = 2.0
CASES = {
    "15 s": (15, False),
    "60 s": (60, False),
    "3 min": (180, False),
    "10 min": (600, False),
    "60 s, gliding": (60, True),
}
PEER_SONGS = 6
PEER = """
import json, sys, time
from bitcomposer import composer, samples

synthesis_s = 0.0

def timed(synthesise):
    def wrapper(*args, **options):
        global synthesis_s
        before_s, started = synthesis_s, time.process_time()
        sample = synthesise(*args, **options)
        synthesis_s = before_s + time.process_time() - started
        return sample
    return wrapper

samples.generate_instrument = timed(samples.generate_instrument)
samples.echo_variant = timed(samples.echo_variant)
for seed in sys.stdin:
    synthesis_s, started = 0.0, time.process_time()
    song = composer.compose_song(seed=int(seed))
    whole_s = time.process_time() - started
    played = [song["patterns"][n] for n in song["orders"] if n < len(song["patterns"])]
    n_notes = sum(0 < cell.note < 120 for each in played for row in each.data for cell in row)
    print(json.dumps([whole_s, synthesis_s, song["info"]["length_sec"], n_notes]), flush=True)
    del song, played
"""


class Cost(NamedTuple):
    cpu_s: float
    music_s: float
    n_notes: int

    @property
    def ms_a_minute(self) -> float:
        return 60_000 * self.cpu_s / self.music_s

    def __str__(self) -> str:
        return f"{self.ms_a_minute:10.1f}{self.n_notes / self.cpu_s:12,.0f}"


def ours(style: str, seconds: float, glides: bool, rng: np.random.Generator) -> tuple[Cost, Cost]:
    """The cost of composing a piece, and of making its MIDI file."""
    first, last = map(tuple, rng.uniform(-1, 1, (2, 2)).tolist())
    mood = {"path": [(0, first), (seconds, last)]} if glides else {"mood": first}
    seed = int(rng.integers(10**9))
    started = time.process_time()
    piece = moodgen.generate(**mood, style=style, seconds=seconds, seed=seed)
    composed = time.process_time()
    piece.midi_bytes()
    written, size = time.process_time(), (seconds, len(piece.notes))
    return Cost(composed - started, *size), Cost(written - composed, *size)


def theirs(peer: subprocess.Popen, rng: np.random.Generator) -> tuple[Cost, Cost]:
    """The cost of the peer's whole call, and of its notes alone."""
    print(rng.integers(10**9), file=peer.stdin, flush=True)
    if not (answer := peer.stdout.readline()):
        raise SystemExit("the peer did not answer; is bitcomposer installed for that interpreter?")
    whole_s, synthesis_s, *size = json.loads(answer)
    return Cost(whole_s, *size), Cost(whole_s - synthesis_s, *size)


def total(costs: tuple[Cost, ...]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer_python")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, help="drawn afresh if left out")
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    songs, pieces = [], defaultdict(list)
    command = [arguments.peer_python, "-c", PEER]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        # Neither side is timed while it imports and reads its presets.
        theirs(peer, rng)
        for style in style_names():
            ours(style, 15, False, rng)
        for _ in range(arguments.rounds):
            songs += [theirs(peer, rng) for _ in range(PEER_SONGS)]
            for name, case in CASES.items():
                pieces[name] += [ours(style, *case, rng) for style in style_names()]

    whole, alone = map(total, zip(*songs, strict=True))
    print(f"bitcomposer, {len(songs)} songs of {whole.music_s / len(songs):.0f} s on average")
    print(f"{'':16}{'ms/min':>10}{'notes/s':>12}")
    print(f"{'whole call':16}{whole}\n{'notes alone':16}{alone}\n")
    print(f"moodgen, every style; the target is {TARGET:g}× the peer's notes alone")
    print(
        f"{'':16}{'ms/min':>10}{'notes/s':>12}{'× whole call':>15}{'× notes alone':>15}"
        f"{'MIDI ms/min':>14}"
    )
    for name, costs in pieces.items():
        composing, midi = map(total, zip(*costs, strict=True))
        ratios = "".join(
            f"{each.ms_a_minute / composing.ms_a_minute:15.2f}" for each in (whole, alone)
        )
        print(f"{name:16}{composing}{ratios}{midi.ms_a_minute:14.1f}")


if __name__ == "__main__":
    main()
