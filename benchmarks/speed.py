"""Generating, beside the `fluidsynth` command rendering the same MIDI at its defaults.

python benchmarks/speed.py [--pieces N] [--bank FluidR3_GM.sf2] [STYLE...]

Our times include starting Python, composing, mastering and writing the WAV. Each measurement
starts from a cache folder that has seen one other piece, and no seed or mood is used twice.
Needs `fluidsynth` and Debian's fluid-soundfont-gm.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import moodgen
from moodgen.styles.load import style_names

MOODGEN = str(Path(sys.executable).with_name("moodgen"))
COLD_RUNS = 9
BATCH = """
import json, os, sys, moodgen
for arguments in json.loads(sys.argv[1]):
    moodgen.generate(**arguments).save("ours.wav")
    os.remove("ours.wav")
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost(*command: object) -> Cost:
    # Replacing a file makes some file systems flush it, so neither side is made to.
    for old in Path().glob("*.wav"):
        old.unlink()
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def peer(arguments: dict, bank: str) -> Cost:
    moodgen.generate(**arguments).save("piece.mid")
    return cost("fluidsynth", "-ni", "-F", "theirs.wav", bank, "piece.mid")


def cold(arguments: dict) -> Cost:
    options = (f"--{name}={value}" for name, value in arguments.items())
    return cost(MOODGEN, "generate", *options, "-o", "ours.wav")


def compare(style: str, n_pieces: int, bank: str, rng: np.random.Generator) -> None:
    def draw() -> dict:
        valence, arousal = rng.uniform(-1, 1, 2).round(3).tolist()
        seed = int(rng.integers(10**9))
        return {"valence": valence, "arousal": arousal, "style": style, "seed": seed, "seconds": 60}

    def just_used_once() -> None:
        shutil.rmtree("cache")
        shutil.copytree("first-cache", "cache", copy_function=os.link)

    for folder in ("cache", "first-cache"):
        shutil.rmtree(folder, ignore_errors=True)
    first = cold(draw())
    shutil.copytree("cache", "first-cache", copy_function=os.link)
    second = []
    for arguments in (draw() for _ in range(COLD_RUNS)):
        just_used_once()
        second.append(peer(arguments, bank).wall_s / cold(arguments).wall_s)
    just_used_once()
    batch = [draw() for _ in range(n_pieces)]
    ours = cost(sys.executable, "-c", BATCH, json.dumps(batch)).cpu_s
    theirs = sum(peer(arguments, bank).cpu_s for arguments in batch)
    print(
        f"{style:12}{theirs / ours:6.1f}× ({ours / n_pieces * 1000:3.0f} ms a piece)"
        f"{np.median(second):12.2f}×{first.wall_s:12.1f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="*", default=style_names())
    parser.add_argument("--pieces", type=int, default=50)
    parser.add_argument("--bank", type=Path, default="/usr/share/sounds/sf2/FluidR3_GM.sf2")
    options = parser.parse_args()
    bank = str(options.bank.resolve(strict=True))
    # As installing does; a checkout may otherwise be compiled again at every start.
    compileall.compile_dir(Path(moodgen.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["MOODGEN_CACHE"] = str(Path(folder, "cache"))
        print(f"{'':12}{'batch, CPU (target 4×)':25}cold (1.5×)  first use")
        for style in options.styles:
            compare(style, options.pieces, bank, np.random.default_rng())
        pairs = [
            (cost(MOODGEN, "--help"), cost(sys.executable, "-c", "import numpy")) for _ in range(9)
        ]
        ratio = np.median([ours.wall_s / theirs.wall_s for ours, theirs in pairs])
        print(f"--help takes {ratio:.2f}× the import of numpy (target under 3×)")
        hour = cold({"mood": "epic", "style": "orchestral", "seconds": 3600})
        print(f"An hour takes {hour.wall_s:.1f} s and {hour.peak_mb:.0f} MB (target under 500 MB)")


if __name__ == "__main__":
    main()
