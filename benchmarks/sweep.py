"""Sweeping, beside the `fluidsynth` command rendering the same MIDI on the same cores.

python benchmarks/sweep.py [--clips N] [--peer-clips N] [--midi SMALL LARGE] [--full] [STYLE...]

Our time is that of the whole command: starting, composing, mastering, analysing, hashing, and
writing WAV, MIDI and the manifest. Each run starts from a cache that has seen one other clip.
`fluidsynth` runs once a clip at its defaults, one process on each core. To finish in three minutes
it is timed on a random sample of the clips, and the MIDI sets are small; `--full` lifts both.
Needs `fluidsynth` and Debian's fluid-soundfont-gm.
"""

import argparse
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import MOODGEN, PEER_BANK, Cost, cost, scratch_folder

CORES = len(os.sched_getaffinity(0))


def ours(n_clips: int, styles: list[str], *options: object) -> Cost:
    for folder in ("set", "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("first-cache", "cache", copy_function=os.link)
    chosen = (f"--style={style}" for style in styles)
    n_moods = n_clips // len(styles)
    return cost(
        MOODGEN, "sweep", "-o", "set", "--random", n_moods, "--seconds=15", *chosen, *options
    )


def theirs(n_timed: int, bank: str) -> Cost:
    """Scaled up to all the clips of the set."""

    def render(path: Path) -> Cost:
        return cost("fluidsynth", "-ni", "-F", f"theirs/{path.stem}.wav", bank, path)

    paths = sorted(Path("set/clips").glob("*.mid"))
    sample = random.Random(0).sample(paths, min(n_timed, len(paths)))
    Path("theirs").mkdir()
    render(sample[0])
    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        costs = list(pool.map(render, sample))
    wall_s, scale = time.perf_counter() - started, len(paths) / len(sample)
    shutil.rmtree("theirs")
    return Cost(wall_s * scale, sum(each.cpu_s for each in costs) * scale, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="*", default=["piano"])
    parser.add_argument("--clips", type=int, default=500)
    parser.add_argument("--peer-clips", type=int, default=100)
    parser.add_argument("--midi", type=int, nargs=2, default=[300, 3000])
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--bank", type=Path, default=PEER_BANK)
    options = parser.parse_args()
    if options.full:
        options.peer_clips, options.midi = options.clips, [1000, 10_000]
    bank, styles = str(options.bank.resolve(strict=True)), options.styles
    with scratch_folder():
        cost(MOODGEN, "generate", "--seed=0", "--seconds=15", f"--style={styles[0]}", "-o", "a.wav")
        shutil.copytree("cache", "first-cache", copy_function=os.link)

        two = ours(options.clips, styles, "--jobs=2")
        every = two if CORES == 2 else ours(options.clips, styles)
        peer = theirs(options.peer_clips, bank)
        print(
            f"{options.clips} clips on {CORES} cores: {every.wall_s:.1f} s against fluidsynth's"
            f" {peer.wall_s:.1f} s, {peer.wall_s / every.wall_s:.1f}× as fast (target 4×);"
            f" {peer.cpu_s / every.cpu_s:.1f}× by CPU time",
            flush=True,
        )
        one = ours(options.clips, styles, "--jobs=1")
        print(
            f"Two workers are {one.wall_s / two.wall_s:.2f}× as fast as one (target 1.7×),"
            f" for {two.cpu_s / one.cpu_s:.2f}× the CPU time",
            flush=True,
        )
        for n_clips in options.midi:
            midi = ours(n_clips, styles, "--format=mid")
            print(
                f"{n_clips:6,} MIDI clips: {midi.wall_s / n_clips * 1000:.1f} ms each"
                f" ({midi.cpu_s / n_clips * 1000:.1f} of CPU), and {midi.peak_mb:.0f} MB in the"
                " largest process (target: flat)",
                flush=True,
            )


if __name__ == "__main__":
    main()
