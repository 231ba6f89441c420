"""Every command and its Python call, at a usual size and at ten times that.

python benchmarks/commands.py

Times are wall seconds on one process. A command's includes starting Python. The style and seeds
are drawn afresh, and later jobs take what earlier ones made. Ten times the work should take no more
than ten times as long. `serve` is in live.py; `play` and `study serve` wait on people.
"""

import contextlib
import csv
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import moodgen
from moodgen.styles.load import style_names

Job = tuple[str, str, Callable[[], object]]
"""What is done at the usual size, the command's arguments, and the same in Python."""


def jobs(n: int, style: str, seed: int) -> Iterator[Job]:
    piece, same = {"style": style, "seed": seed}, f"--style {style} --seed {seed}"
    for suffix in ("wav", "ogg", "mid", "musicxml", "png"):
        yield (
            f"generate 60 s as {suffix}",
            f"generate {same} --seconds {60 * n} -o a.{suffix}",
            lambda suffix=suffix: moodgen.generate(seconds=60 * n, **piece).save(f"a.{suffix}"),
        )
    yield (
        "generate 30 s, refined",
        f"generate {same} --seconds {30 * n} --refine -o b.mid",
        lambda: moodgen.generate(seconds=30 * n, refine=True, **piece).save("b.mid"),
    )
    for file in ("a.mid", "a.ogg"):
        yield f"analyse 60 s of {file[2:]}", f"analyse {file}", lambda f=file: moodgen.analyse(f)
    yield (
        "calibrate on 169 clips",
        f"calibrate {style} -o c.toml --seeds {n} --jobs 1",
        lambda: moodgen.calibrate(style, "c.toml", seeds=n, jobs=1),
    )
    yield (
        "bake one mood of 16 bars",
        f"bake -o baked {same} --mood tense --bars {16 * n} --jobs 1",
        lambda: moodgen.bake("baked", ["tense"], bars=16 * n, jobs=1, **piece),
    )
    yield (
        "sweep 40 clips of 15 s",
        f"sweep -o set {same} --random {40 * n} --jobs 1",
        lambda: moodgen.sweep("set", random=40 * n, styles=style, seeds=[seed], jobs=1),
    )
    yield "verify them", "verify set --jobs 1", lambda: moodgen.verify("set", jobs=1)
    yield "report on them", "report set", lambda: moodgen.report("set")
    yield (
        "features of their MIDI",
        "features set/clips --kind symbolic -o f.csv --jobs 1",
        lambda: moodgen.feature_table("set/clips", "f.csv", kind="symbolic", jobs=1),
    )
    made_up_ratings(200 * n, random.Random(seed))
    yield (
        "evaluate a forest on 200 rows",
        "evaluate r.csv --method forest --jobs 1",
        lambda: moodgen.evaluate("r.csv", ["forest"], jobs=1),
    )
    yield (
        "train an SVR on them",
        "train r.csv --method svr -o m.model --jobs 1",
        lambda: moodgen.train("r.csv", "svr", "m.model", jobs=1),
    )
    yield (
        "library scan of 80 files",
        "library scan set/clips --db l.db --jobs 1",
        lambda: moodgen.Library("l.db").scan("set/clips", jobs=1),
    )
    yield (
        "library playlist",
        "library playlist --mood calm --db l.db",
        lambda: moodgen.Library("l.db").playlist("calm").m3u8(),
    )


def made_up_ratings(n_rows: int, chance: random.Random) -> None:
    features = [[chance.uniform(-1, 1) for _ in range(30)] for _ in range(n_rows)]
    with Path("r.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["valence", "arousal", *(f"x{n}" for n in range(30))]]
            + [[row[0] * row[1], (row[2] + row[3]) / 2, *row] for row in features]
        )


def timings(n: int, style: str, *, as_command: bool) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, arguments, call in jobs(n, style, random.randrange(10**9)):
            started = time.perf_counter()
            if as_command:
                command = [sys.executable, "-m", "moodgen", *arguments.split()]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            else:
                call()
            seconds[name] = time.perf_counter() - started
    return seconds


def main() -> None:
    style = random.choice(style_names())
    # The first round pays for the imports, which only the commands' times should include.
    timings(1, style, as_command=False)
    runs = [timings(n, style, as_command=way) for way in (True, False) for n in (1, 10)]
    print(f"{style:32}{'command':>8}{'×10':>7}{'growth':>7}{'Python':>10}{'×10':>7}{'growth':>7}")
    for name in runs[0]:
        pairs = ((runs[at][name], runs[at + 1][name]) for at in (0, 2))
        cells = (f"{small:8.2f}{large:7.2f}{large / small:6.1f}×" for small, large in pairs)
        print(f"{name:32}" + "  ".join(cells))


if __name__ == "__main__":
    main()
